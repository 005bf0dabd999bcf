"""A real gateway before a real agent."""

import pytest

from capdrill.matrix.file import open_results
from capdrill.matrix.through import paired


@pytest.mark.thorough
def test_sandbox_agent_passes_on_a_picture_and_a_cancel(capdrill, tmp_path):
    rows = "interrupt,images"
    capdrill("run", "codex", "--through", "sandbox-agent", "--row", rows, "--out", tmp_path)

    (pair,) = paired(open_results(tmp_path).targets)
    assert {row: (cell.through, cell.verdict) for row, cell in pair.cells.items()} == {
        "interrupt": (True, "same"),
        "images": (True, "same"),
    }


@pytest.mark.thorough
def test_the_shim_of_acpx_loses_no_early_cancel_that_acpx_can_take(capdrill, tmp_path):
    capdrill("run", "codex", "--through", "acpx", "--row", "interrupt.early", "--out", tmp_path)

    (pair,) = paired(open_results(tmp_path).targets)
    assert pair.cells["interrupt.early"].through == "cancelled"
