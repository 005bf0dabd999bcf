"""In any order of calls, a turn reaches the conversation it names, once, with no gateway id.

The machine knows no fault of any gateway. Every provider makes each of its moves.
"""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from hypothesis.strategies import booleans, builds, sampled_from

from capdrill.gateway.cases import Case
from capdrill.gateway.config import USUAL
from capdrill.gateway.walk import Move, Walk, findings_of

MOVES_IN_A_WALK = 20
BOOKKEEPING = ("delete", "set_active", "create")
TURNS = ("request", "request", "resume", "resume", "latest", "resume_record")
# Faults show where things meet, so the first directory, conversation and record are favoured.
PICKS = (0, 0, 0, 1, 1, 2)


class Sessions(RuleBasedStateMachine):
    def __init__(self, bench, all_walks):
        super().__init__()
        bench.use(USUAL)
        self.bench, self.verbs = bench, set()
        self.walks = [Walk(bench, provider, lambda _: None) for provider in bench.options.providers]
        all_walks += self.walks

    # One rule for all calls: Hypothesis switches rules off at random, and there are few walks.
    @rule(move=builds(Move, sampled_from(BOOKKEEPING + TURNS), sampled_from(PICKS), booleans()))
    def call(self, move):
        self.verbs.add(move.verb)
        with ThreadPoolExecutor(len(self.walks)) as pool:
            list(pool.map(lambda walk: walk.make(move), self.walks))

    # Once in a walk, as it costs as much as all the other moves together.
    @precondition(lambda machine: "resume" in machine.verbs and "restart" not in machine.verbs)
    @rule()
    def restart(self):
        self.bench.restart(USUAL)
        self.call(move=Move("restart"))


def explore(bench):
    walks = []
    budget = settings(
        max_examples=bench.options.walks,
        stateful_step_count=MOVES_IN_A_WALK,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(bench.options.seed)(lambda: Sessions(bench, walks))
    run_state_machine_as_test(machine, settings=budget)
    return findings_of(bench, walks)


test_random_walks = Case(USUAL, explore)
