"""Under mcp_managed, a continuation needs LLM_GATEWAY_APPROVAL_ALLOW_BYPASS=1."""

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.config import WORKSPACE, GatewayConfig
from capdrill.gateway.providers import PROVIDERS

MANAGING = [provider for provider in PROVIDERS if provider.takes_managed]
# A workingDir is a risk of its own under mcp_managed, and would be refused for that.
THERE = {"workspace": WORKSPACE, "workingDir": None}
MANAGED = {"approvalStrategy": "mcp_managed", **THERE}


@case(MANAGING)
def test_latest(trial):
    judges.refuses(trial.latest(**MANAGED), "a managed request for the latest conversation")
    judges.worked(trial.fresh(**MANAGED))


@case(MANAGING)
def test_an_id_that_is_not_the_active_one(trial):
    conversation = trial.open(**THERE)
    trial.create_record(active=True)
    call = trial.resume(conversation, **MANAGED)
    judges.refuses(call, "a managed request with the id of an existing conversation")
    judges.worked(trial.fresh(**MANAGED))


@case(MANAGING, config=GatewayConfig(allows_bypass=True))
def test_with_the_variable_set(trial):
    judges.worked(trial.fresh(**MANAGED))
    if (call := trial.latest(**MANAGED)).refused:
        raise Violation(f"it was refused all the same: {judges.complaint(call)}")
    judges.worked(call)
