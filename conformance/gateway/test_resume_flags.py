"""Id and latest map to each provider's flags, and an active record resumes nothing but Claude."""

import uuid

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import PROVIDERS


@case([provider for provider in PROVIDERS if not provider.new_id_flag])
def test_by_id(trial):
    conversation = trial.open()
    _expect(trial.resume(conversation), trial.provider.resume_flag, conversation.id)


@case([provider for provider in PROVIDERS if provider.new_id_flag])
def test_a_chosen_id(trial):
    chosen = str(uuid.uuid4())
    _expect(trial.request(sessionId=chosen), trial.provider.new_id_flag, chosen)


@case()
def test_latest(trial):
    _expect(trial.latest(), trial.provider.latest_flag)


@case([provider for provider in PROVIDERS if not provider.follows_active_record])
def test_an_active_record(trial):
    record = trial.create_record(active=True)
    call, provider = trial.request(), trial.provider
    child = judges.started(call)
    if any(map(child.was_given, (provider.resume_flag, provider.latest_flag, record))):
        raise Violation("a plain request asked the provider to resume, as a record was active")
    judges.worked(call)


def _expect(call, *words):
    if not judges.started(call).was_given(*words):
        raise Violation(f"the provider was not given {' '.join(words)}")
