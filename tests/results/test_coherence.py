import pytest
from samples import target

from capdrill.core.rows import NEVER_RESUMES
from capdrill.results.coherence import RESUMES_AT_TIMES, contradicted_rows, without_contradictions
from capdrill.results.matrix import Matrix
from capdrill.results.merge import merge

FAILED_CONTROL = {"restore.input": NEVER_RESUMES}


@pytest.mark.parametrize(
    ("surface", "cells", "contradicts"),
    [
        ("acp", {"resume": ["load"]}, True),
        ("acp", {"resume": [], "restore.model": "reset"}, True),
        ("cli", {"resume": ["native"]}, True),
        ("acp", {"resume": ["native"]}, False),
        ("cli", {"resume": [], "restore.model": None}, False),
    ],
)
def test_a_failed_control_contradicts_a_session_that_came_back(surface, cells, contradicts):
    assert not contradicted_rows(target(surface=surface, cells=cells))
    found = contradicted_rows(target(surface=surface, cells=cells, not_applicable=FAILED_CONTROL))
    assert set(found) == ({*cells, *FAILED_CONTROL} if contradicts else set())


@pytest.mark.parametrize("seen_by_one_shard", [False, True])
def test_shards_check_each_other(seen_by_one_shard):
    cells = {"restore.model": "kept"} if seen_by_one_shard else {}
    first = without_contradictions(target(cells=cells, not_applicable=FAILED_CONTROL))
    second = target(cells={"resume": ["load"], "images": True})
    result = merge([Matrix.of([first]), Matrix.of([second])])
    (whole,) = result.matrix.targets
    assert (whole.cells["resume"].value, whole.cells["images"].value) == (None, True)
    assert whole.not_applicable == {}
    assert {conflict.reason for conflict in result.conflicts} == {RESUMES_AT_TIMES}
