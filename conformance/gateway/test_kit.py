"""Kit mode serves three providers, locally, from a durable store, and forgets at a restart.

It also refuses a workingDir for Claude and Mistral.
"""

from capdrill.gateway import judges
from capdrill.gateway.cases import case
from capdrill.gateway.config import WORKSPACE, GatewayConfig
from capdrill.gateway.providers import CLAUDE, CODEX, PROVIDERS

KIT = GatewayConfig(kit=True)
SERVED = [provider for provider in PROVIDERS if provider.in_kit]
OTHERS = [provider for provider in PROVIDERS if not provider.in_kit]
THERE = {"workspace": WORKSPACE, "workingDir": None}


# Kit replaces a CLI's configuration, and with it a real one's way to the scripted model.
def kit_case(providers, config=KIT):
    return case(providers, config=config, fakes_only=True)


@kit_case(OTHERS)
def test_another_provider(trial):
    judges.refuses(trial.request(**THERE), "a Kit request")
    _works_with(trial, GatewayConfig())


@kit_case(SERVED)
def test_a_working_directory(trial):
    call = trial.request(workingDir=trial.bench.workspace)
    if trial.provider.kit_takes_directory:
        judges.worked(call)
    else:
        judges.refuses(call, "a Kit request with a workingDir")
        judges.worked(trial.request(**THERE))


# The fake vibe does not write its log where Kit looks for the id, so it is never continued.
@kit_case([CLAUDE, CODEX])
def test_a_restart(trial):
    judges.worked(trial.request(**THERE))
    second = trial.request(**THERE)
    trial.restart()
    judges.forgets(second, trial.request(**THERE))


@kit_case(SERVED, GatewayConfig(kit=True, store="memory"))
def test_a_store_that_is_not_durable(trial):
    judges.refuses(trial.request(**THERE), "a Kit request with jobs in memory")
    _works_with(trial, KIT)


@kit_case(SERVED, GatewayConfig(kit=True, over_http=True))
def test_a_remote_caller(trial):
    judges.refuses(trial.request(**THERE), "a Kit request over HTTP")
    _works_with(trial, GatewayConfig(over_http=True))


def _works_with(trial, config):
    trial.restart(config)
    judges.worked(trial.request(**THERE))
