"""Deleting a record leaves the native conversation."""

from capdrill.core.errors import Inconclusive
from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case


@case()
def test_delete_and_clear_all(trial):
    conversation = trial.open()
    judges.worked(trial.resume(conversation))
    if not (records := trial.records()):
        raise Inconclusive("the gateway lists no record of the conversation")
    for record in records:
        trial.rely_on("session_delete", sessionId=record)
    _still_there(trial, conversation)
    trial.rely_on("session_clear_all", cli=trial.provider.name)
    _still_there(trial, conversation)


def _still_there(trial, conversation):
    child = judges.started(trial.latest())
    if not child.was_given(trial.provider.latest_flag) or child.cwd != conversation.directory:
        raise Inconclusive("the gateway does not ask the provider for its latest conversation")
    if child.opener != conversation.opener:
        raise Violation(f"the provider no longer has the conversation of {conversation.opener}")
