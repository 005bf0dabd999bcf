"""Only Claude takes mcp_managed."""

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case


@case()
def test_a_managed_request(trial):
    call = trial.fresh(approvalStrategy="mcp_managed", workingDir=None)
    if not trial.provider.takes_managed:
        judges.refuses(call, "a request with mcp_managed")
        judges.worked(trial.fresh(approvalStrategy="legacy", workingDir=None))
    elif not judges.worked(call).was_given("--strict-mcp-config"):
        raise Violation("the provider was not held to the gateway's own MCP configuration")
