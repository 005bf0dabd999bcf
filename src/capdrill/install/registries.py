"""Which versions of an agent are published, as its installer sees them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from capdrill.core.jsondata import Json, dig
from capdrill.core.versions import is_tag, picked, same_version
from capdrill.install.days import day_of
from capdrill.install.spec import Install, Package
from capdrill.sandbox.cache import NoDates, NotPublished
from capdrill.truth.versions import is_prerelease, order

_NEEDS = ("dependencies", "optionalDependencies", "peerDependencies")


@dataclass(frozen=True)
class Published:
    name: str
    # Oldest first.
    versions: list[str]
    # Those that an installer picks unasked: no pre-release, and none that was yanked.
    releases: list[str]
    tags: Mapping[str, str]
    # The day of each version's release, where the registry states it.
    days: Mapping[str, str] = field(default_factory=dict)
    # For the versions of which the same answer told: the range of each dependency.
    needs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # On PyPI: where a version's dependencies can be read without its wheel.
    metadata: Mapping[str, str] = field(default_factory=dict, repr=False)
    yanked: frozenset[str] = frozenset()

    def exact(self, wanted: str) -> str:
        """The version that a number or a tag such as `latest` stands for."""
        wanted = self.tags.get(wanted, wanted)
        if wanted in self.versions:
            return wanted
        if equal := [version for version in self.releases if same_version(version, wanted)]:
            return equal[0]
        raise self._lacks(wanted)

    def picked_for(self, pin: str, withdrawn: frozenset[str]) -> str:
        """The version that an installer takes for a range."""
        if version := picked(pin, self.releases, self.tags.get("latest", ""), withdrawn):
            return version
        raise self._lacks(pin)

    def day_of(self, version: str) -> str:
        if version not in self.days:
            raise NoDates(
                f"the registry does not say when {self.name} {version} was released. Use one that "
                "states dates, or install today's dependencies: no --as-released and no --as-of"
            )
        return self.days[version]

    def released_by(self, day: str) -> list[str]:
        return [each for each in self.releases if each in self.days and self.days[each] <= day]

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


def withdrawn(install: Install, found: Published) -> frozenset[str]:
    """The versions that are yanked, or on npm the releases and tagged ones that are deprecated."""
    if install.registry != "npm":
        return found.yanked
    from capdrill.install import npm

    tagged = (version for version in found.versions if version in found.tags.values())
    versions = " || ".join([">=0", *tagged])
    shown = npm.view_each(f"{found.name}@{versions}", "deprecated", "--prefer-offline")
    return frozenset(each["version"] for each in shown if each.get("deprecated"))


def exact_version(install: Install) -> str:
    return published(install).exact(install.main.version)


def newer_engine_day(install: Install, found: Published, version: str) -> str | None:
    """The day of the engine that this version gets today, if that came after its own day."""
    if not install.engine or install.engine.package == install.main.name:
        return None
    name = install.engine.package
    wanted = "latest" if install.own_engine else _range_of(name, install, found, version)
    if wanted is None:
        return None
    engines = published(install.only(Package(name)))
    newest = _picked(engines, wanted, install.registry)
    day = newest and engines.day_of(newest)
    return day if day and day > found.day_of(version) else None


def _range_of(name: str, install: Install, found: Published, version: str) -> str | None:
    """None if the version pins that package, or does not depend on it directly."""
    if install.registry == "npm":
        from capdrill.install import npm

        needs = found.needs.get(version)
        if needs is None:  # npm still has the answer that listed the versions
            needs = _needs_in(npm.view(f"{found.name}@{version}", *_NEEDS, "--prefer-offline"))
        return None if name not in needs or npm.is_exact(needs[name]) else needs[name] or "*"
    if version not in found.metadata:
        return None
    from capdrill.install.pypi_index import Index
    from capdrill.install.pypi_settings import configured_sources

    needs = Index(configured_sources()).requirements(found.metadata[version])
    wanted = needs.get(canonicalize_name(name))
    return None if re.fullmatch(r"===?[^,*]+", wanted or "") else wanted


def _picked(found: Published, wanted: str, registry: str) -> str | None:
    """What an installer takes today."""
    if is_tag(wanted):
        return found.tags.get(wanted)
    if registry == "pypi":
        choices = [found.tags.get("latest", ""), *reversed(found.releases)]
        return next(iter(SpecifierSet(wanted).filter(filter(None, choices))), None)
    return picked(wanted, found.releases, found.tags.get("latest", ""), frozenset())


def _on_npm(name: str) -> Published:
    from capdrill.install import npm

    shown = npm.view(name, "versions", "dist-tags", "time", *_NEEDS)
    listed = shown.get("versions", [])
    versions = sorted([listed] if isinstance(listed, str) else listed, key=order)
    releases = [version for version in versions if not is_prerelease(version)]
    days = {each: day for each in versions if (day := day_of(dig(shown, "time", each)))}
    needs = {shown.get("version", ""): _needs_in(shown)}
    return Published(name, versions, releases, shown.get("dist-tags", {}), days, needs)


def _needs_in(shown: Mapping[str, Json]) -> dict[str, str]:
    groups = (shown.get(group) or {} for group in reversed(_NEEDS))
    return {name: wanted for group in groups for name, wanted in group.items()}


def _on_pypi(name: str) -> Published:
    from capdrill.install.pypi_index import Index
    from capdrill.install.pypi_settings import configured_sources

    files = Index(configured_sources()).releases(name.partition("[")[0])
    offered = [version for version in files if not all(f.is_yanked for f in files[version])]
    releases = [version for version in offered if not version.is_prerelease]
    tags = {"latest": str(max(releases or offered))} if offered else {}
    days, metadata = dict[str, str](), dict[str, str]()
    for version, its_files in files.items():
        if uploads := [day for file in its_files if (day := day_of(file.upload_time))]:
            days[str(version)] = min(uploads)
        metadata |= {str(version): file.metadata_url for file in its_files if file.has_metadata}
    versions, yanked = [*map(str, files)], frozenset(map(str, files.keys() - offered))
    return Published(name, versions, [*map(str, releases)], tags, days, {}, metadata, yanked)
