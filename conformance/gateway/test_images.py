"""An image that the gateway accepts reaches the provider."""

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case

# Only a declared argument counts: a gateway may drop any other without a word.
ARGUMENTS = ("images", "attachments")


@case()
def test_a_picture_by_its_path(trial):
    declared = [name for name in ARGUMENTS if name in trial.bench.client.arguments_of(trial.tool)]
    if not declared:
        trial.note = "its tool declares no argument for images"
    for name in declared:
        call = trial.fresh(**{name: [trial.bench.picture(trial.directory)]})
        if call.refused:
            judges.worked(trial.fresh())
            trial.note = f"it refuses {name}"
        elif not judges.worked(call).images:
            raise Violation(f"the request was accepted, and the provider got none of its {name}")
