"""A request reaches the conversation that it names."""

from capdrill.gateway import judges
from capdrill.gateway.cases import case


@case()
def test_two_conversations_in_one_directory(trial):
    for conversation in (trial.open(), trial.open()):
        call = trial.resume(conversation)
        judges.stays_in(call, trial.provider, conversation)
        judges.arrives(call, trial.provider, conversation)
        judges.worked(call)
