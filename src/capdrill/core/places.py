"""Where the suites and the fakes are: inside an installed package, or in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
DATA = PACKAGE.parent.parent if PACKAGE.parent.name == "src" else PACKAGE / "_data"

CONFORMANCE = DATA / "conformance"
DRILLS = DATA / "drills"
FAKES = DATA / "fakes"
