"""The one reader of Python indexes. What lists an agent's versions also feeds its install."""

import contextlib
import hashlib
import logging
import ssl
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.tags import platform_tags
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version
from pypi_simple import (
    ACCEPT_JSON_PREFERRED,
    DistributionPackage,
    Link,
    ProjectPage,
    UnsupportedRepoVersionError,
)
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from capdrill.core.untrusted import one_line
from capdrill.install.pypi_settings import Sources, local_path
from capdrill.sandbox.cache import InstallFailed, without_addresses

SILENT_SECONDS = 180
CONNECTIONS = 16

log = logging.getLogger(__name__)


class _Adapter(HTTPAdapter):
    """Trusts the system's certificates too, and those of SSL_CERT_FILE and SSL_CERT_DIR."""

    _context = cached_property(lambda _: ssl.create_default_context())

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._context} if verify else pool


class Index:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._session = requests.Session()
        self._session.cert = sources.client_cert
        # A busy index gets half a minute. One that cannot be reached is given up on at once.
        busy = (429, 500, 502, 503, 504)
        retries = Retry(6, connect=2, read=2, other=0, backoff_factor=0.5, status_forcelist=busy)
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Adapter(pool_maxsize=CONNECTIONS, max_retries=retries))

    def files(self, project: str) -> list[DistributionPackage]:
        """An index that fails is an error: the next may hold a stranger's package of that name."""
        name, sources = canonicalize_name(project), self.sources
        tied = sources.tied.get(name)
        found = {} if tied else {url: self._flat(name, url) for url in sources.find_links}
        for group in [[tied]] if tied else sources.indexes:
            pages = {url: self._page(name, f"{url.rstrip('/')}/{name}/") for url in group}
            if any(pages.values()):
                found |= pages
                break
        admitted = [
            file
            for url, files in found.items()
            for file in _until(sources.cutoff(name, url), files)
        ]
        return list({file.filename: file for file in reversed(admitted)}.values())

    def releases(self, project: str) -> dict[Version, list[DistributionPackage]]:
        """Each version that has files for this machine, oldest first, with those files."""
        found: dict[Version, list[DistributionPackage]] = {}
        for file in self.files(project):
            with contextlib.suppress(InvalidVersion, InvalidWheelFilename):
                if _suits_this_machine(file):
                    found.setdefault(Version(file.version or ""), []).append(file)
        return dict(sorted(found.items()))

    def requirements(self, metadata_url: str) -> dict[str, str]:
        """The range of each package that a wheel depends on, with any of its extras."""
        with _as_failure(metadata_url):
            fields, _ = parse_email(b"".join(self._chunks(metadata_url)))
            needs = [Requirement(line) for line in fields.get("requires_dist", ())]
        return {canonicalize_name(need.name): str(need.specifier) for need in reversed(needs)}

    def download(self, url: str, path: Path, sha256: str | None) -> None:
        digest = hashlib.sha256()
        with _as_failure(url), path.open("wb") as file:
            for chunk in self._chunks(url):
                digest.update(chunk)
                file.write(chunk)
        if sha256 and digest.hexdigest() != sha256.lower():
            raise InstallFailed(f"{Path(urlsplit(url).path).name} does not match the index's hash")

    def _chunks(self, url: str) -> Iterator[bytes]:
        if local := local_path(url):
            yield local.read_bytes()
            return
        with self._get(url, stream=True) as response:
            response.raise_for_status()
            yield from response.iter_content(2**18)

    def _flat(self, name: str, url: str) -> list[DistributionPackage]:
        local = local_path(url)
        if local is None or local.suffix in (".html", ".htm"):
            return self._page(name, url)
        paths = [local] if local.is_file() else local.glob("*")
        links = (Link(path.name, path.as_uri(), {}) for path in paths)
        return _own(name, [DistributionPackage.from_link(link, name) for link in links])

    def _page(self, name: str, url: str) -> list[DistributionPackage]:
        with _as_failure(url):
            if local := local_path(url):
                page = local / "index.html" if local.is_dir() else local
                if not page.is_file():
                    return []
                return _own(name, ProjectPage.from_html(name, page.read_bytes(), url).packages)
            response = self._get(url, accept=ACCEPT_JSON_PREFERRED)
            lenient = url.startswith(self.sources.lenient)
            if response.status_code == 404 or (response.status_code == 403 and lenient):
                return []
            response.raise_for_status()
            if "json" in response.headers.get("Content-Type", ""):
                files = ProjectPage.from_json_data(response.json(), response.url).packages
            else:
                files = ProjectPage.from_html(name, response.content, response.url).packages
        # A server must not get a file of this machine into the sandbox.
        return _own(name, [_with_login_of(url, f) for f in files if not local_path(f.url)])

    def _get(self, url: str, accept: str = "*/*", stream: bool = False) -> requests.Response:
        sources, parts = self.sources, urlsplit(url)
        login = unquote(parts.username or ""), unquote(parts.password or "")
        trusted = {_host(url), parts.hostname} & {*map(_host, sources.trusted_hosts)}
        return self._session.get(
            url,
            headers={"Accept": accept} | ({"Accept-Encoding": "identity"} if stream else {}),
            auth=login if any(login) else None,
            verify=False if trusted else sources.cert or True,
            proxies=dict.fromkeys(("http", "https"), sources.proxy) if sources.proxy else None,
            timeout=SILENT_SECONDS,
            stream=stream,
        )


@contextlib.contextmanager
def _as_failure(url: str) -> Iterator[None]:
    """The reason goes into a matrix, so only the terminal is told which host it was."""
    try:
        yield
        return
    except requests.HTTPError as error:
        cause = f"answered {without_addresses(str(error))}"
    except requests.exceptions.SSLError:
        cause = "has a certificate that is not trusted"
    except requests.RequestException as error:  # its text varies between runs
        cause = f"could not be reached ({type(error).__name__})"
    except (OSError, ValueError, UnsupportedRepoVersionError) as error:
        cause = f"could not be read: {one_line(without_addresses(str(error)))}"
    log.warning(one_line(f"capdrill: the index at {_host(url) or url} {cause}"))
    raise InstallFailed(f"the index {cause}")


def _own(name: str, files: list[DistributionPackage]) -> list[DistributionPackage]:
    return [file for file in files if canonicalize_name(file.project or "") == name]


def _until(cutoff: datetime | None, files: list[DistributionPackage]) -> list[DistributionPackage]:
    """As for uv, a file without a date is too new, unless it lies on this machine."""
    return [
        file
        for file in files
        if not cutoff or local_path(file.url) or (file.upload_time and file.upload_time <= cutoff)
    ]


def _with_login_of(page: str, file: DistributionPackage) -> DistributionPackage:
    """A file on its page's own server is fetched with that page's login, and with no other."""
    ours, its = urlsplit(page), urlsplit(file.url)
    if "@" in its.netloc or (ours.scheme, _host(page)) != (its.scheme, its.netloc):
        return file
    return replace(file, url=its._replace(netloc=ours.netloc).geturl())


def _suits_this_machine(file: DistributionPackage) -> bool:
    """With any Python, since capdrill fetches the one that an agent needs."""
    if file.package_type != "wheel":
        return file.package_type == "sdist"
    platforms = {tag.platform for tag in parse_wheel_filename(file.filename)[3]}
    return "any" in platforms or not platforms.isdisjoint(platform_tags())


def _host(address: str) -> str:
    return urlsplit(address if "//" in address else f"//{address}").netloc.rpartition("@")[2]
