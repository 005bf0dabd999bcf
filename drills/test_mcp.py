from dataclasses import replace

from capdrill.drill import (
    Can,
    Ending,
    HttpToolServer,
    Inconclusive,
    McpTrial,
    NotApplicable,
    Proof,
    Refusal,
    ToolServer,
    observes,
)


@observes(
    "mcp",
    "restore.mcp",
    needs=Can.PASS_MCP,
    row_needs={"restore.mcp": Can.RESUME},
    cost=5,
    target_keys=["mcp"],
)
def test_mcp(rig):
    """The client passes a server on stdio, and to a new process one on HTTP. The model calls each.

    Each that works is passed again on a resume, and all of those must be called there too. The
    client allows all that it is asked.
    """
    new, resumed, doubts = {}, {}, {}
    with HttpToolServer(rig) as on_http:
        for transport, server in {"stdio": ToolServer(rig), "http": on_http}.items():
            try:
                new[transport], opened = in_new_session(rig, server)
                if new[transport][0] and rig.wants("restore.mcp"):
                    resumed[transport] = after_resume(rig, server, *opened)
            except (Inconclusive, NotApplicable) as doubt:
                rig.require_sound_record()
                doubts[transport] = doubt

    if not new:
        raise doubts["stdio"]
    works = [transport for transport, (called, _) in new.items() if called]
    untried = [transport for transport in doubts if transport not in new]
    reason = "; ".join(f"{transport}: {doubts[transport]}" for transport in untried)
    rig.record(works, *cited(new, "On"), row="mcp", untried=untried, reason=reason)

    with rig.observing("restore.mcp"):
        is_lost = not all(called for called, _ in resumed.values())
        if not is_lost and (doubtful := [it for it in doubts if it in works or not works]):
            raise doubts[doubtful[0]]
        if not works:
            raise NotApplicable("it calls no server of the client's")
        proofs = *cited(new, "On"), *cited(resumed, "After a resume, on")
        rig.record("lost" if is_lost else "kept", *proofs)


def in_new_session(rig, server):
    """Whether it is called, with the proof; and the session, with its first turn."""
    trial, agent = McpTrial(rig, server), rig.start().allowing()
    try:
        if server.server.transport not in agent.mcp_transports:
            raise Inconclusive("the target file has no flags for it")
        session = agent.passing(server.server).new_session()
        first = session.attempt()
        if first.ending is Ending.ERROR and not first.reached_model:
            raise Refusal(first.error)
        if not first.worked:
            raise Inconclusive(agent.diagnosis(first))
        return trial.judge(session), (session, first)
    except Refusal as refusal:
        # On a command line, it may be the target file's flags that are wrong.
        if not agent.stays_alive:
            raise
        rig.step("Control: does a session work without the server?")
        (control := rig.start()).new_session().ask()
        control.stop()
        return (False, Proof("With the server, no session worked", excerpt=str(refusal))), ()
    finally:
        agent.stop()


def after_resume(rig, server, session, first):
    trial, agent = McpTrial(rig, server), rig.start().allowing().passing(server.server)
    try:
        return trial.judge(rig.restore(session, first, agent)[0])
    finally:
        agent.stop()


def cited(findings, context):
    return [replace(it, says=f"{context} {way}: {it.says}") for way, (_, it) in findings.items()]
