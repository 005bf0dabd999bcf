"""The least that a gateway file and its shim must do, tried in one short conversation."""

from collections.abc import Iterator
from typing import NamedTuple

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import dig
from capdrill.drill.agent import DrilledAgent
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.rig import Rig
from capdrill.drill.through import OWN_ENGINE, is_traced
from capdrill.drill.trace import flags_left_out
from capdrill.runner.job import RunOptions
from capdrill.runner.outcome import tidy, without_secrets
from capdrill.runner.subjects import subjects_for
from capdrill.sandbox.peer import METHOD_NOT_FOUND
from capdrill.surfaces.acp import AcpDriver
from capdrill.targets.spec import TargetSetup


class Clause(NamedTuple):
    demand: str
    # Why it is not met, if it is not.
    fault: str = ""


def try_contract(setup: TargetSetup) -> list[Clause]:
    """The clauses in the order in which they were tried. One that the rest need ends the list."""
    options = RunOptions()
    subjects = subjects_for(setup.argument, options, with_older=False)
    mounts, patience = subjects.mounts, subjects.patience(options)
    with DrillEnvironment(options.isolated(), mounts, patience, watches_breaks=False) as world:
        clauses = list(_clauses(Rig(world, {}, (), subjects.main, gateway=subjects.gateway)))
    return [
        Clause(demand, tidy(without_secrets(fault, setup.argument, options)))
        for demand, fault in clauses
    ]


def _clauses(rig: Rig) -> Iterator[Clause]:
    demand = "It starts"
    try:
        agent = rig.start()
        yield Clause(demand)
        demand = "It opens a session"
        session = agent.new_session()
        yield Clause(demand)
        demand = "A prompt reaches the model, and its reply the client"
        session.ask()
        yield Clause(demand)
        demand = "Its agent is ${agent.command}"
        yield Clause(demand, "" if is_traced(rig.history()) else OWN_ENGINE)
        if left_out := flags_left_out(rig.history()):
            yield Clause("Its agent is configured as in the direct run", left_out)
        if isinstance(agent.driver, AcpDriver):
            demand = "It goes on answering"
            yield from _clauses_of_a_shim(agent, agent.driver)
    except Inconclusive as error:
        yield Clause(demand, str(error))


def _clauses_of_a_shim(agent: DrilledAgent, driver: AcpDriver) -> Iterator[Clause]:
    call = driver.connection.request("_capdrill/no_such_method", {})
    is_refused = dig(call.error, "code") == METHOD_NOT_FOUND
    said = "it answered with a result" if call.succeeded else call.complaint
    yield Clause("A method that it lacks gets the error -32601", "" if is_refused else said)
    stray = agent.stray_output()
    yield Clause("Its stdout has only JSON-RPC", f"it printed: {stray[0][1]}" if stray else "")
    yield Clause("It ends when its input closes", "" if agent.hang_up() else "it kept running")
