"""Containers, through testcontainers, on a Docker or Podman engine of this machine."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.untrusted import one_line, printable

# It has git, bash and the usual tools, and nothing of any agent.
DEFAULT_IMAGE = "buildpack-deps:bookworm-scm"
LABEL = "capdrill"

# An agent's own sandbox must be able to nest inside, as it does on a developer's machine.
_SECURITY = ("no-new-privileges", "seccomp=unconfined", "apparmor=unconfined", "label=disable")


@dataclass(frozen=True)
class ContainerEngine:
    name: str
    # Its containers' root is the user who started it, and no other user can write our files.
    rootless: bool


@dataclass(frozen=True)
class ContainerImage:
    name: str
    id: str
    # The folders of its own PATH.
    path: tuple[Path, ...]
    # It would run among the agent's processes, so it is switched off.
    has_health_check: bool


@dataclass(frozen=True)
class Bind:
    source: Path
    target: Path
    writable: bool = False
    # It can be written to, and the changes go nowhere. Only namespaces can do that.
    overlay: bool = False


@cache
def engine() -> ContainerEngine:
    client = _client()
    with _engine_errors(InputError, "the container engine does not answer"):
        version, options = client.version(), client.info().get("SecurityOptions") or ()
    product = "Podman" if "Podman" in str(version.get("Components")) else "Docker"
    return ContainerEngine(f"{product} {version.get('Version')}", "name=rootless" in options)


def engine_problem() -> str | None:
    try:
        engine()
    except InputError as error:
        return str(error)
    return None


def missing_client() -> str | None:
    """What to install, where an engine has its socket and capdrill lacks the library for it."""
    address = os.environ.get("DOCKER_HOST") or _usual_address()
    has_engine = sys.platform == "linux" and Path(address.removeprefix("unix://")).exists()
    if has_engine and not find_spec("testcontainers"):
        return f"To use the engine at {address}, run: pip install testcontainers"
    return None


@cache
def find_image(name: str) -> ContainerImage:
    """Pulled, if the engine does not have it yet."""
    images = _client().images
    from docker.errors import ImageNotFound

    with _engine_errors(InputError, f"cannot get the image {name}"):
        try:
            found = images.get(name)
        except ImageNotFound:
            print(printable(f"Pulling the image {name}"), file=sys.stderr)
            found = images.pull(name)
    config = found.attrs["Config"]
    variables = dict(pair.partition("=")[::2] for pair in config.get("Env") or ())
    path = tuple(Path(folder) for folder in variables.get("PATH", "").split(":") if folder)
    return ContainerImage(name, found.id, path, bool(config.get("Healthcheck")))


def user() -> tuple[int, int]:
    """Who must run inside, for the files that it makes to be ours."""
    return (0, 0) if engine().rootless else (os.geteuid(), os.getegid())


@contextlib.contextmanager
def running(
    image: ContainerImage, argv: Sequence[str], binds: Sequence[Bind], empty: Sequence[Path]
) -> Iterator[None]:
    """A container with no network. The engine removes it once its first process has ended."""
    from docker.types import Mount
    from testcontainers.core.container import DockerContainer

    uid, gid = user()
    settings: Mapping[str, Any] = {
        "entrypoint": list(argv),
        "network_mode": "none",
        "hostname": "drill",
        "user": f"{uid}:{gid}",
        "cap_drop": ["ALL"],
        "cap_add": ["SETFCAP"] if uid == 0 else [],
        "security_opt": list(_SECURITY),
        "mounts": [Mount(str(b.target), str(b.source), "bind", not b.writable) for b in binds],
        "healthcheck": {"test": ["NONE"]} if image.has_health_check else None,
        "auto_remove": True,
        "labels": {LABEL: "sandbox"},
    }
    with contextlib.ExitStack() as stack:
        with _engine_errors(Inconclusive, "the container did not start"):
            container = DockerContainer(image.id, **settings)
            container.image = image.id  # without any prefix that is configured for names
            container.tmpfs = dict.fromkeys(map(str, empty), "exec,mode=1777")
            stack.callback(_remove, container)
            container.start()
        yield


def _remove(container: Any) -> None:
    from docker.errors import DockerException

    with contextlib.suppress(DockerException, OSError):  # usually the engine has been quicker
        container.stop()


@cache
def _client() -> Any:
    if sys.platform != "linux":
        raise InputError("--isolation container needs Linux: it shares sockets with the container")
    try:
        from testcontainers.core.config import testcontainers_config
        from testcontainers.core.docker_client import DockerClient, get_docker_host
    except ImportError:
        extra = "pip install testcontainers"
        raise InputError(f"--isolation container needs an extra: {extra}") from None
    # Its reaper is a container with a network. Ours end by themselves when capdrill has gone.
    testcontainers_config.ryuk_disabled = True
    address = get_docker_host() or _usual_address()
    if not address.startswith("unix://"):
        raise InputError(f"the container engine must be on this machine, not at {address}")
    # Without an address, testcontainers would join the network of a container that we are in.
    os.environ["DOCKER_HOST"] = address
    advice = "Start Docker or `podman system service`, and point DOCKER_HOST at its socket"
    with _engine_errors(InputError, f"no container engine answers at {address}. {advice}"):
        return DockerClient().client


def _usual_address() -> str:
    own = os.environ.get("XDG_RUNTIME_DIR", "/run")
    sockets = ["/var/run/docker.sock", f"{own}/docker.sock", f"{own}/podman/podman.sock"]
    return "unix://" + next(filter(os.path.exists, sockets), sockets[0])


@contextlib.contextmanager
def _engine_errors(kind: type[Exception], what: str) -> Iterator[None]:
    from docker.errors import DockerException

    try:
        yield
    except (DockerException, OSError) as error:
        cause = getattr(error, "explanation", None) or _first_cause(error)
        raise kind(f"{what} ({one_line(str(cause), 300)})") from None


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
