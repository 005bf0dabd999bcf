"""Where the suites, the fakes and the user's home are."""

import os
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


def typed_path(text: str) -> Path:
    """As a shell reads it: `~name` stays as it is where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's would raise
