"""Which versions of an agent are published, as its installer sees them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from capdrill.core.versions import pin_admits, same_version
from capdrill.install.spec import Install
from capdrill.sandbox.cache import NotPublished


@dataclass(frozen=True)
class Published:
    name: str
    # Oldest first.
    versions: list[str]
    # Those that an installer picks unasked: no pre-release, and none that was yanked.
    releases: list[str]
    tags: Mapping[str, str]

    def exact(self, wanted: str) -> str:
        """The version that a number or a tag such as `latest` stands for."""
        wanted = self.tags.get(wanted, wanted)
        if wanted in self.versions:
            return wanted
        if equal := [version for version in self.releases if same_version(version, wanted)]:
            return equal[0]
        raise self._lacks(wanted)

    def newest_in(self, pin: str) -> str:
        if admitted := [version for version in self.releases if pin_admits(pin, version)]:
            return admitted[-1]
        raise self._lacks(pin)

    def _lacks(self, wanted: str) -> NotPublished:
        newest = ", ".join((self.releases or self.versions)[-3:])
        return NotPublished(f"{self.name} has no version {wanted}. The newest are {newest}")


def published(install: Install) -> Published:
    """Of the main package."""
    if install.archives:
        raise NotPublished(f"{install.main.name} comes as an archive, which has only one version")
    found = (_on_npm if install.registry == "npm" else _on_pypi)(install.main.name)
    if not found.versions:
        raise NotPublished(f"the registry has no {found.name} for this machine")
    return found


def exact_version(install: Install) -> str:
    return published(install).exact(install.main.version)


def _on_npm(name: str) -> Published:
    from capdrill.install import npm

    versions, tags = npm.versions_and_tags(name)
    return Published(name, versions, [v for v in versions if re.fullmatch(r"[\d.]+", v)], tags)


def _on_pypi(name: str) -> Published:
    from capdrill.install.pypi_index import Index
    from capdrill.install.pypi_settings import configured_sources

    yanked = Index(configured_sources()).releases(name.partition("[")[0])
    offered = [version for version in yanked if not yanked[version]]
    releases = [version for version in offered if not version.is_prerelease]
    tags = {"latest": str(max(releases or offered))} if offered else {}
    return Published(name, list(map(str, yanked)), list(map(str, releases)), tags)
