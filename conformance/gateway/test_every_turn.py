"""Every accepted turn reaches the provider, once."""

from capdrill.core.history import nonce
from capdrill.gateway import judges
from capdrill.gateway.cases import case


@case()
def test_the_same_prompt_three_times(trial):
    conversation, prompt = trial.open(), f"Continue. {nonce('ask')}"
    for _ in range(3):
        call = trial.resume(conversation, prompt=prompt)
        judges.runs_once(call)
        judges.worked(call)
