"""The example shims, each before the honest fake."""

import os
from pathlib import Path

import pytest

from capdrill.matrix.file import open_results
from capdrill.matrix.through import paired
from capdrill.sandbox import runtimes

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.wide
@pytest.mark.parametrize("language", ["python", "typescript"])
def test_an_example_loses_nothing_that_it_offers(capdrill, tmp_path, monkeypatch, language):
    monkeypatch.setenv("PATH", str(runtimes.node().parent), prepend=os.pathsep)
    gateway = EXAMPLES / f"shim-{language}/gateway.yaml"
    rows = "interrupt,provider_error,images"

    capdrill("run", "fake:honest", "--through", gateway, "--row", rows, "--out", tmp_path)

    (pair,) = paired(open_results(tmp_path).targets)
    assert {row: cell.verdict for row, cell in pair.cells.items()} == {
        "interrupt": "same",
        "provider_error": "same",
        "images": "not_offered",
    }
