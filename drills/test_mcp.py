from dataclasses import replace

from capdrill.drill import (
    Can,
    HttpToolServer,
    Inconclusive,
    McpTrial,
    NotApplicable,
    Proof,
    Refusal,
    ToolServer,
    observes,
)


@observes("mcp", "restore.mcp", needs=Can.PASS_MCP, row_needs={"restore.mcp": Can.RESUME}, cost=4)
def test_mcp(rig):
    """The client passes a server on stdio, and to a new process one on HTTP. The model calls each.

    The first that works is passed again on a resume. The client allows all that it is asked.
    """
    works, proofs, doubts = [], [], {}
    with HttpToolServer(rig) as on_http:
        for transport, server in {"stdio": ToolServer(rig), "http": on_http}.items():
            if works and not rig.wants("mcp"):
                break
            try:
                called, proof, opened = try_server(rig, server)
            except Inconclusive as doubt:
                rig.require_sound_record()
                doubts[transport] = str(doubt)
                continue
            proofs.append(replace(proof, says=f"On {transport}: {proof.says}"))
            if called and not works and rig.wants("restore.mcp"):
                with rig.observing("restore.mcp"):
                    observe_resume(rig, server, *opened, proofs[-1])
            works += [transport] if called else []

    if not proofs:
        raise Inconclusive(doubts["stdio"])
    reason = "; ".join(f"{transport}: {why}" for transport, why in doubts.items())
    rig.record(works, *proofs, row="mcp", untried=list(doubts), reason=reason)
    with rig.observing("restore.mcp"):
        raise (
            Inconclusive(reason) if doubts else NotApplicable("it calls no server of the client's")
        )


def try_server(rig, server):
    trial, agent = McpTrial(rig, server), rig.start().allowing()
    try:
        if server.server.transport not in agent.mcp_transports:
            raise Inconclusive("the target file has no flags for it")
        try:
            session = agent.passing(server.server).new_session()
        except Refusal as refusal:
            rig.step("Control: does a session open without the server?")
            rig.start().new_session().ask()
            return False, Proof("It would not open a session", excerpt=str(refusal)), ()
        first = session.ask()
        return *trial.judge(session), (session, first)
    finally:
        agent.stop()


def observe_resume(rig, server, session, first, control):
    trial, agent = McpTrial(rig, server), rig.start().allowing().passing(server.server)
    reopened, _ = rig.restore(session, first, agent)
    called, proof = trial.judge(reopened)
    agent.stop()
    proof = replace(proof, says=f"After the resume: {proof.says}")
    rig.record("kept" if called else "lost", control, proof)
