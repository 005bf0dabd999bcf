"""The user's own cut-off: npm's `before` and `min-release-age`, or uv's `exclude-newer`."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Protocol

from capdrill.install.npm_settings import npm_settings
from capdrill.install.spec import Install
from capdrill.sandbox.cache import InstallFailed


class ClientSettings(Protocol):
    @property
    def identity(self) -> object: ...

    def cutoff(self, package: str = "") -> datetime | None: ...


def settings_of(install: Install) -> ClientSettings:
    if install.registry == "npm":
        return npm_settings()
    from capdrill.install.pypi_settings import configured_sources  # slow to import

    return configured_sources()


def last_day(install: Install) -> str:
    """The latest day from which anything may be installed."""
    now = datetime.now(UTC)
    return min(now, settings_of(install).cutoff() or now).astimezone(UTC).date().isoformat()


def is_open(install: Install) -> bool:
    """Whether more may yet be added to the day of a dated install."""
    return bool(install.as_of and install.as_of >= last_day(install))


@contextlib.contextmanager
def naming_cutoff(install: Install) -> Iterator[None]:
    """A release that is held back looks like one that does not exist, so a failure says so."""
    cutoff = settings_of(install).cutoff(install.main.name.partition("[")[0])
    try:
        yield
    except InstallFailed as error:
        if cutoff:
            client = "npm" if install.registry == "npm" else "uv"
            hint = f"your {client} settings hold back releases after {cutoff:%Y-%m-%d %H:%M %Z}"
            error.args = (f"{error} ({hint})",)
        raise
