"""Where the suites, the fakes and the user's home are."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# Inside an installed package, or in the checkout.
DATA = PACKAGE.parent.parent if PACKAGE.parent.name == "src" else PACKAGE / "_data"

CONFORMANCE = DATA / "conformance"
DRILLS = DATA / "drills"
FAKES = DATA / "fakes"

NO_HOME = Path("/nonexistent")


def user_home() -> Path:
    """A container's user may have neither HOME nor an entry in /etc/passwd."""
    try:
        return Path.home()
    except RuntimeError:
        return NO_HOME
