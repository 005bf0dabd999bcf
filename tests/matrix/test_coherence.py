import pytest
from samples import target

from capdrill.matrix.merge import merge
from capdrill.truth.folding import contradicted_rows, without_contradictions
from capdrill.truth.reasons import RESUMES_AT_TIMES
from capdrill.truth.records import Resumes
from capdrill.truth.results import Results

FAILED_CONTROL = {"resumes": Resumes.NEVER, "not_applicable": {"restore.input": "in any words"}}


@pytest.mark.parametrize(
    ("surface", "cells", "contradicts"),
    [
        ("acp", {"resume": ["load"]}, True),
        ("acp", {"resume": [], "restore.model": "reset"}, True),
        ("cli", {"resume": ["native"]}, True),
        ("acp", {"resume": ["native"]}, False),
        ("acp", {"resume": ["native", "replay"]}, False),
        ("cli", {"resume": [], "restore.model": None}, False),
    ],
)
def test_a_failed_control_contradicts_a_session_that_came_back(surface, cells, contradicts):
    assert not contradicted_rows(target(surface=surface, cells=cells))
    found = contradicted_rows(target(surface=surface, cells=cells, **FAILED_CONTROL))
    assert set(found) == ({*cells, "restore.input"} if contradicts else set())


@pytest.mark.parametrize(("ways", "contradicts"), [([], False), (["load"], True)])
def test_a_gateway_that_replays_only_long_conversations_has_lost_the_resume(ways, contradicts):
    cells = {"resume": ways, "restore.mcp": "kept"}
    through = target(cells=cells, through="gate", **FAILED_CONTROL)
    assert bool(contradicted_rows(through)) is contradicts


@pytest.mark.parametrize("seen_by_one_shard", [False, True])
def test_shards_check_each_other(seen_by_one_shard):
    cells = {"restore.model": "kept"} if seen_by_one_shard else {}
    first = without_contradictions(target(cells=cells, **FAILED_CONTROL))
    second = target(cells={"resume": ["load"], "images": True})
    result = merge([Results.of([first]), Results.of([second])])
    (whole,) = result.matrix.targets
    assert whole.cells["resume"].value is None
    assert whole.cells["images"].value is True
    assert whole.not_applicable == {}
    assert {conflict.reason for conflict in result.conflicts} == {RESUMES_AT_TIMES}
