"""`make matrix`, on fakes, and what it has left in reports/."""

import json
from dataclasses import replace

import pytest
import renew

from capdrill.core.places import DATA
from capdrill.matrix.evidence import evidence_file, evidence_folder, read_evidence, read_history
from capdrill.matrix.file import open_results, save_matrix
from capdrill.truth.results import Results


@pytest.mark.wide
def test_only_what_has_changed_is_drilled_again(tmp_path):
    folder, work = tmp_path / "reports", tmp_path / "work"

    def drilled(rows="interrupt,images,provider_retry"):
        record = work / "reports-fake:honest/run.json"
        record.unlink(missing_ok=True)
        assert renew.main([str(folder), "fake:honest", f"--row={rows}", f"--work={work}"]) == 0
        drills = json.loads(record.read_text())["drills"] if record.exists() else []
        return {drill["drill"] for drill in drills}

    def entry():
        [found] = open_results(folder).targets
        return found

    def save(changed):
        save_matrix(Results.of([changed]), folder / "matrix.json")

    assert drilled() == {"interrupt", "images", "provider-retry"}
    whole = entry()
    assert drilled() == set()

    evidence_file(folder / whole.cells["images"].evidence).unlink()
    older = replace(whole.cells["interrupt"], value=False, drill="interrupt@0")
    save(replace(whole, cells={**whole.cells, "interrupt": older}))
    assert drilled() == {"interrupt", "images"}
    assert entry().cells == whole.cells

    save(replace(whole, recipe="another file"))
    drilled("images")
    assert entry().cells == whole.cells
    assert entry().recipe == whole.recipe
    assert len(list(folder.glob("evidence/*/*"))) == 3


@pytest.mark.wide
def test_a_row_that_the_gateway_lacks_is_renewed_though_it_has_no_drill(tmp_path):
    folder, file = tmp_path / "reports", tmp_path / "gw.yaml"
    command = ["sh", "-c", "exec ${agent.command}"]
    said = {"id": "mine", "behind": "acp", "acp": {"command": command}, "lacks": ["images"]}
    file.write_text(json.dumps(said))
    asked = [str(folder), "fake:honest", "--row=images", f"--work={tmp_path}"]
    assert renew.main(asked) == 0
    assert renew.main([*asked, f"--through={file}"]) == 0
    [through] = (it for it in open_results(folder).targets if it.through)
    assert "images" in through.not_offered


def test_the_committed_matrix_has_every_target():
    places = {f"{it.id}/{it.surface}" for it in open_results(DATA / "reports").targets}
    assert places == set(renew.all_targets())


@pytest.mark.parametrize("name", [".", "through", "not-root", "upgrade"])
def test_every_committed_cell_has_a_proof_of_its_value(name):
    folder = DATA / "reports" / name
    cells = [(it, *pair) for it in open_results(folder).targets for pair in it.cells.items()]
    assert cells
    for target, row, cell in cells:
        where = f"{target.label} {row}"
        evidence = evidence_folder(folder, cell.evidence)
        assert evidence, where
        seen = read_evidence(evidence).about(row)
        assert cell.has_unknown or (seen.proofs and seen.value == cell.value), where
        cited = {proof.event for proof in seen.proofs} - {None}
        assert cited <= {event.seq for event in read_history(evidence)}, where
