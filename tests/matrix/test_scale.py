"""Work grows linearly with the number of targets. Calls are counted, because clocks are noisy."""

import cProfile
from datetime import date

import pytest
from samples import saved, target

from capdrill.matrix.diff import diff
from capdrill.matrix.file import open_results
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import Policy
from capdrill.matrix.merge import merge
from capdrill.reports.diff import diff_summary
from capdrill.reports.gate import gate_summary
from capdrill.reports.show import matrix_lines


def calls(folder, size, agents):
    def run(name, images):
        cells = {"images": images, "resume": ["load"], "interrupt": images or None}
        targets = [target(f"agent{n % agents}", f"1.{n}.0", cells) for n in range(size)]
        return saved(folder / name, *targets)

    paths = run("old", True), run("new", False)
    with cProfile.Profile() as profile:
        old, new = map(open_results, paths)
        list(matrix_lines(new, []))
        list(diff_summary(diff(old, new), folder).text())
        list(gate_summary(gate(new, Policy(), date.today(), baseline=old), folder).text())
        merge([old, new])
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("agents", [1, 1000], ids=["many versions", "many agents"])
def test_ten_times_the_targets_are_ten_times_the_work(tmp_path, agents):
    assert calls(tmp_path, 300, agents) < 11 * calls(tmp_path, 30, agents)
