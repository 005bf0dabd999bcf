"""What provider_tool_capabilities promises agrees with the matrix."""

from pathlib import Path

from capdrill.claims.gateway import gateway_sheets
from capdrill.core.errors import Inconclusive, InputError
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case

TOOL = "provider_tool_capabilities"


@case(modes=["sync"], needs_matrix=True)
def test_resume(trial):
    _judge(trial, "resume")


@case(modes=["sync"], needs_matrix=True)
def test_images(trial):
    _judge(trial, "images")


def _judge(trial, row):
    claimed, version = _claim(trial, row)
    matrix, target = trial.bench.options.matrix, trial.provider.target
    answer = matrix.supports(target, row, surface="cli", version=version, any_version=True)
    if answer.unknown and row == "resume":
        # A drill over ACP tries the vendor's own CLI too.
        native = matrix.supports(target, row, value="native", version=version, any_version=True)
        answer = native or answer
    if claimed and answer.no:
        raise Violation(f"the gateway promises {row}, but the matrix says: {answer.reason}")
    if claimed and answer.unknown:
        raise Inconclusive(f"the gateway promises {row}, but {answer.reason}")
    if answer.yes and not claimed:
        trial.note = f"underclaimed: {answer.reason}"


def _claim(trial, row):
    text = trial.rely_on(TOOL, cli=trial.provider.name).text
    try:
        sheets = gateway_sheets(text, Path(TOOL))
    except InputError as error:
        raise Inconclusive(str(error)) from None
    for sheet in sheets:
        for claim in sheet.claims:
            if (sheet.agent, claim.row) == (trial.provider.target, row):
                return claim.value, sheet.version
    raise Inconclusive(f"{TOOL} says nothing of {row}")
