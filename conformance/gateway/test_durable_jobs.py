"""Results in SQLite or PostgreSQL survive SIGKILL, those in memory do not, and none has no jobs."""

from capdrill.core.errors import Inconclusive
from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.client import job_of
from capdrill.gateway.config import GatewayConfig


@case(modes=["async"])
def test_sqlite(trial):
    if not _survives(trial):
        raise Violation("the job's result was gone after a restart")


@case(modes=["async"], config=GatewayConfig(store="postgres"))
def test_postgres(trial):
    if not _survives(trial):
        raise Violation("the job's result was gone after a restart")


@case(modes=["async"], config=GatewayConfig(store="memory"))
def test_memory(trial):
    if _survives(trial):
        raise Violation("the result outlived the process, so it was not kept in memory alone")


@case(modes=["sync"], config=GatewayConfig(store="none"))
def test_none(trial):
    tools = (f"{trial.tool}_async", "llm_job_status", "llm_job_result", "llm_job_cancel")
    trial.story.append("List the tools")
    if offered := [tool for tool in tools if tool in trial.bench.client.tools]:
        raise Violation(f"without a job store, the gateway offers {', '.join(offered)}")
    judges.worked(trial.fresh())


def _survives(trial):
    call = trial.fresh()
    reply = judges.worked(call).reply
    if not (job_of(call) and reply and reply in call.text):
        raise Inconclusive("even before a restart, no job's result holds the provider's reply")
    trial.restart()
    return reply in trial.call("llm_job_result", jobId=job_of(call)).text
