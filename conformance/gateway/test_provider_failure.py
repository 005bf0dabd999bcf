"""A provider's failure is not reported as a success."""

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import PROVIDERS


@case(fakes_only=True)
def test_an_error_with_exit_1(trial):
    _try(trial, "turn-fails")


@case([provider for provider in PROVIDERS if provider.structured], fakes_only=True)
def test_an_error_with_exit_0(trial):
    _try(trial, "error-exit-0")


def _try(trial, defect):
    with trial.faulty_provider(defect):
        call = trial.fresh()
    child = judges.started(call)
    if not call.failed:
        raise Violation(f"the gateway reported a success, but the provider said: {child.error}")
    judges.worked(trial.fresh())
