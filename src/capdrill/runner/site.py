"""Where the drills run: on this machine, or on others that pytest-xdist reaches by ssh."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from capdrill.core.errors import InputError
from capdrill.core.history import Json
from capdrill.core.untrusted import one_line
from capdrill.runner.assemble import recipe_of
from capdrill.runner.job import Options
from capdrill.runner.outcome import this_machine
from capdrill.runner.reuse import code_digest
from capdrill.runner.suite import all_drills
from capdrill.system.fingerprint import digest
from capdrill.system.isolation import UNPROTECTED, Level, namespace_problem
from capdrill.system.local import find_local
from capdrill.system.machine import cores
from capdrill.targets.catalog import find_setup

_SPEC = re.compile(r"(?:(?P<count>[1-9]\d{0,2})\*)?(?P<address>ssh=[^/\s].*)")
_ASK = """
import capdrill.runner.site
channel.send(capdrill.runner.site.answer(channel.receive()))
"""


@dataclass(frozen=True)
class Site:
    # The platform, and whether agents run as root.
    machine: Mapping[str, Json]
    isolation: str
    cores: int
    # What the user should know about weaker isolation.
    warning: str = ""


def this_site(options: Options) -> Site:
    isolation, warning = options.isolated(), ""
    if isolation.level is Level.PROCESS:
        why = "as asked" if options.isolation else f"no namespaces here: {namespace_problem()}"
        advice = "" if options.isolation else " --isolation container protects them."
        warning = f"Weaker isolation ({why}): {UNPROTECTED}.{advice}"
    return Site(this_machine(isolation), isolation.level.value, cores(), warning)


def remote_workers(specs: Sequence[str]) -> list[str]:
    """One address for each worker. Other kinds of gateway would run code for anyone who calls."""
    addresses = []
    for spec in specs:
        if not (match := _SPEC.fullmatch(spec)):
            raise InputError(f"--tx takes [N*]ssh=HOST[//python=PATH], not {spec!r}")
        addresses += [match["address"]] * int(match["count"] or 1)
    return addresses


def remote_site(addresses: Sequence[str], options: Options, targets: Sequence[str]) -> Site:
    """They share out one target's drills, so they must be alike in all that a fact depends on."""
    question = json.dumps({"options": asdict(options), "targets": targets})
    sites = {address: _ask(address, question, targets) for address in dict.fromkeys(addresses)}
    (first, site), *others = sites.items()
    for address, other in others:
        if (other.machine, other.isolation) != (site.machine, site.isolation):
            raise InputError(
                f"{first} and {address} differ in platform, isolation or being root. "
                "Give each a run of its own, and merge the results."
            )
    return replace(site, cores=sum(each.cores for each in sites.values()))


def answer(question: str) -> str:
    """Runs on the other machine."""
    fields = json.loads(question)
    try:
        options = Options(**fields["options"])
        site = this_site(options)
        for setup in map(find_setup, fields["targets"]):
            if (options.installed or not setup.install) and site.isolation != Level.CONTAINER:
                find_local(setup)
        return json.dumps({"site": asdict(site), **_identity(fields["targets"])})
    except InputError as error:
        return json.dumps({"error": str(error)})


def _ask(address: str, question: str, targets: Sequence[str]) -> Site:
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
    for name, ours in _identity(targets).items():
        if said[name] != ours:
            raise InputError(f"{address}: its {name} is not the same as here")
    return Site(**said["site"])


def _identity(targets: Sequence[str]) -> dict[str, str]:
    code = digest(code_digest(), [drill.digest for drill in all_drills()])
    setups = map(find_setup, targets)
    recipes = {f"target file of {s.label}": digest(recipe_of(s), s.install) for s in setups}
    return {"capdrill": code, **recipes}
