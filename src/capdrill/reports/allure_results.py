"""Cases as Allure results, written by allure-pytest while a small suite replays them."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.untrusted import one_line
from capdrill.reports.cases import Case

SUITE = """\
from pathlib import Path
from capdrill.reports import allure_replay
globals().update(allure_replay.tests_from(Path("cases.pickle")))
"""


def write_allure(cases: Iterable[Case], out: Path) -> None:
    """Add one result for each case to a folder. Other suites' results there are kept."""
    cases = list(cases)
    with TemporaryDirectory(prefix="capdrill-allure-") as scratch:
        folder = Path(scratch)
        (folder / "cases.pickle").write_bytes(pickle.dumps(cases))
        output = _replay(folder) if cases else ""
        results = list(folder.glob("results/*-result.json"))
        if len(results) != len(cases):
            raise InputError(
                f"allure-pytest wrote {len(results)} of {len(cases)} results: "
                + one_line(output[-400:], limit=400)
            )
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
        # Attachments first, so that no result ever points to one that is not there.
        for file in [*folder.glob("results/*-attachment*"), *results]:
            write_atomically(out / file.name, file.read_bytes())


def _replay(folder: Path) -> str:
    """Run pytest where no configuration, conftest.py or plugin of the user's can reach it."""
    (folder / "capdrill_report.py").write_text(SUITE)
    (folder / "pytest.ini").write_text("[pytest]\n")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "ALLURE_"))}
    options = "-p allure_pytest.plugin --alluredir results --allure-no-capture --noconftest --tb=no"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *options.split(), "capdrill_report.py"],
        cwd=folder,
        env=inherited | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        check=False,
    )
    return (done.stdout + done.stderr).decode(errors="replace")
