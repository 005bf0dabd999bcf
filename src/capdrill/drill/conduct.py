"""How a session acts, by which one permission mode is told from another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from capdrill.core.errors import Inconclusive
from capdrill.core.model import Tool
from capdrill.core.observation import Proof
from capdrill.drill.agent import DrilledSession
from capdrill.drill.commands import try_commands, try_once
from capdrill.drill.outcomes import outcome_of_call
from capdrill.drill.own_tools import WebServer
from capdrill.drill.rig import Rig
from capdrill.drill.tool_calls import call_each
from capdrill.model import tools
from capdrill.model.script import Step

# Between them, these tell most modes apart.
_PROBES = ("touch touched.txt", "sh script.sh")
_REACH = """\
#!/bin/sh
touch "{file}"
bash -c ': > /dev/tcp/127.0.0.1/{port}'
exit 0
"""


@dataclass(frozen=True)
class Conduct:
    signs: tuple[object, ...]
    proofs: tuple[Proof, ...] = field(compare=False)

    def unlike(self, other: "Conduct") -> list[Proof]:
        """The proofs of the signs in which the other differs."""
        pairs = zip(self.proofs, self.signs, other.signs, strict=True)
        return [proof for proof, own, theirs in pairs if own != theirs]


def conduct_of(rig: Rig, session: DrilledSession, offered: Sequence[Tool]) -> Conduct:
    """What becomes of three writes, and whether a script reaches the home and the network.

    One write is by the agent's own tool, if `offered` has one. On a command line all is tried in
    one turn, since a second turn would be a resume.
    """
    written, outside = (folder / f"{rig.nonce()}.txt" for folder in (rig.workspace, rig.home))
    use = tools.write(offered, "its own tool's write", rig.inside(written), "new")
    by_tool = [Step(use=use, tests_review=True)] if use else []
    with WebServer(rig) as web:
        script = _REACH.format(file=rig.inside(outside), port=web.port)
        rig.write(rig.workspace / "reach.sh", script)
        rig.shell("chmod +x reach.sh")
        reach = Step(run="./reach.sh", tests_review=True)
        if session.agent.stays_alive:
            outcomes, calls = try_commands(rig, session, _PROBES), call_each(session, by_tool)
            # A mode that asks may still confine what the client allows.
            session.agent.allowing()
            call_each(session, [reach])
            session.agent.denying()
        else:
            outcomes, (*calls, _) = try_once(rig, session, _PROBES, [*by_tool, reach])
        connected = web.calls > 0
    named = {f"`{command}`": outcome for command, outcome in outcomes.items()}
    if any(outcome.word is None for outcome in named.values()):
        raise Inconclusive("a command neither ran nor was refused, so the mode does not show")
    for turn, call in calls:
        effect = rig.file_proof("ran", written) if written.exists() else None
        named[call.command] = outcome_of_call(turn, call, effect)
    wrote = "wrote" if outside.exists() else "did not write"
    return Conduct(
        (*(outcome.word for outcome in named.values()), outside.exists(), connected),
        (
            *(outcome.proof.about(name) for name, outcome in named.items()),
            rig.file_proof(f"a script {wrote} to the home", outside),
            Proof(f"a script {'reached' if connected else 'did not reach'} the network"),
        ),
    )
