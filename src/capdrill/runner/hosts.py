"""The hosts of a run: this machine, or others that pytest-xdist reaches by ssh."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import one_line, printable
from capdrill.runner.fingerprint import digest, of_capdrill
from capdrill.runner.job import RunOptions
from capdrill.runner.outcome import this_machine
from capdrill.sandbox.isolation import UNPROTECTED, Level
from capdrill.sandbox.machine import cores, memory
from capdrill.sandbox.scratch import scratch_folder
from capdrill.targets.catalog import find_setup
from capdrill.targets.local import find_local

# A worker, and the several agent processes that one drill can have at once.
BYTES_PER_WORKER = 1200 * 2**20

_SPEC = re.compile(r"(?:(?P<count>[1-9]\d{0,2})\*)?(?P<address>ssh=[^/\s].*)")
_ASK = """
import capdrill.runner.hosts
channel.send(capdrill.runner.hosts.answer(channel.receive()))
"""


@dataclass(frozen=True)
class Hosts:
    # The platform, and whether agents run as root.
    machine: Mapping[str, Json]
    isolation: str
    cores: int
    # What the user should know about weaker isolation.
    warning: str = ""


def default_workers() -> int:
    """There are more workers than cores, because a drill spends much of its time waiting."""
    return max(1, min(2 * cores(), memory() // BYTES_PER_WORKER, 32))


def hosts_for(remote: Sequence[str], options: RunOptions, targets: Sequence[str]) -> Hosts:
    hosts = remote_hosts(remote, options, targets) if remote else this_host(options)
    if hosts.warning:
        print(printable(hosts.warning), file=sys.stderr)
    return hosts


def this_host(options: RunOptions) -> Hosts:
    isolation, warning = options.isolated(), ""
    if isolation.level is Level.PROCESS:
        warning = f"Weaker isolation (as asked): {UNPROTECTED}."
    return Hosts(this_machine(isolation), isolation.level.value, cores(), warning)


def remote_workers(specs: Sequence[str]) -> list[str]:
    """One address for each worker. Other kinds of gateway would run code for anyone who calls."""
    addresses = []
    for spec in specs:
        if not (match := _SPEC.fullmatch(spec)):
            raise InputError(f"--tx takes [N*]ssh=HOST[//python=PATH], not {spec!r}")
        addresses += [match["address"]] * int(match["count"] or 1)
    return addresses


def remote_hosts(addresses: Sequence[str], options: RunOptions, targets: Sequence[str]) -> Hosts:
    """Hosts share out a target's drills, so they must be alike in all that a cell rests on."""
    question = json.dumps({"options": asdict(options), "targets": targets})
    ours = _identity(targets, options)
    answers = {address: _ask(address, question, ours) for address in dict.fromkeys(addresses)}
    (first, hosts), *others = answers.items()
    for address, other in others:
        if (other.machine, other.isolation) != (hosts.machine, hosts.isolation):
            raise InputError(
                f"{first} and {address} differ in platform, isolation or being root. "
                "Give each a run of its own, and merge the results."
            )
    return replace(hosts, cores=sum(each.cores for each in answers.values()))


def answer(question: str) -> str:
    """This runs on the other machine."""
    fields = json.loads(question)
    try:
        options = RunOptions.from_json(fields["options"])
        hosts = this_host(options)
        for setup in map(find_setup, fields["targets"]):
            if (options.installed or not setup.install) and hosts.isolation != Level.CONTAINER:
                find_local(setup)
        return json.dumps({"hosts": asdict(hosts), **_identity(fields["targets"], options)})
    except InputError as error:
        return json.dumps({"error": str(error)})


def _ask(address: str, question: str, identity: Mapping[str, str]) -> Hosts:
    import execnet

    group = execnet.Group()
    try:
        channel = group.makegateway(address).remote_exec(_ASK)
        channel.send(question)
        said = json.loads(channel.receive())
    except execnet.RemoteError as error:
        cause = one_line(str(error).strip().splitlines()[-1])
        advice = "Install this version of capdrill there, and name its Python with //python=PATH"
        raise InputError(f"{address}: {cause}. {advice}.") from None
    except (execnet.HostNotFound, EOFError, OSError, ValueError):
        raise InputError(f"{address}: ssh could not connect and start Python there") from None
    finally:
        group.terminate(timeout=1)
    if "error" in said:
        raise InputError(f"{address}: {said['error']}")
    for name, ours in identity.items():
        if said[name] != ours:
            raise InputError(f"{address}: its {name} is not the same as here")
    return Hosts(**said["hosts"])


def _identity(targets: Sequence[str], options: RunOptions) -> dict[str, str]:
    drills = digest([drill.file.read_bytes() for drill in options.suite.drills])
    recipes = {
        f"target file of {s.label}": digest(s.full_recipe, s.install)
        for s in map(find_setup, targets)
    }
    return {"capdrill": of_capdrill(), "suite of drills": drills, **recipes}


@contextmanager
def sandboxes_folder() -> Iterator[Path]:
    """All sandboxes here are in one folder, which goes even if their workers were killed."""
    with ExitStack() as stack:
        try:
            parent = Path(tempfile.gettempdir())
            folder = stack.enter_context(scratch_folder(parent, "capdrill-run-"))
        except OSError as error:
            raise InputError(f"cannot make a temporary folder: {error}") from None
        os.environ["CAPDRILL_SCRATCH"] = str(folder)
        stack.callback(os.environ.pop, "CAPDRILL_SCRATCH")
        yield folder
