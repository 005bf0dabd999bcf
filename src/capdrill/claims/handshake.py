"""Claims in an agent's own answer to ACP's `initialize`.

ACP advertises with `true` in some places and with an object in others. Anything else, such as
"yes" or 1, advertises nothing.
"""

from capdrill.claims.claim import HANDSHAKE, Claim
from capdrill.core.jsondata import Json, dig


def handshake_claims(answer: Json) -> tuple[Claim, ...]:
    """What a v1 or v2 result advertises. To leave a capability out is to claim its absence."""
    if not isinstance(answer, dict) or not answer:
        return ()
    if answer.get("protocolVersion") == 2:
        capabilities = answer.get("capabilities")
        session = dig(capabilities, "session")
        resume = {"resume": isinstance(session, dict)}
        images = isinstance(dig(session, "prompt", "image"), dict)
        embeds = isinstance(dig(session, "prompt", "embeddedContext"), dict)
        mcp = {way: isinstance(dig(session, "mcp", way), dict) for way in ("http", "stdio")}
        lists = isinstance(session, dict)  # like resume, it is in the baseline
    else:
        capabilities = answer.get("agentCapabilities")
        session = dig(capabilities, "sessionCapabilities")
        resume = {
            "load": dig(capabilities, "loadSession") is True,
            "resume": isinstance(dig(session, "resume"), dict),
        }
        images = dig(capabilities, "promptCapabilities", "image") is True
        embeds = dig(capabilities, "promptCapabilities", "embeddedContext") is True
        # Every v1 agent must take stdio, so to speak v1 is to promise it.
        mcp = {"http": dig(capabilities, "mcpCapabilities", "http") is True, "stdio": True}
        lists = isinstance(dig(session, "list"), dict)
    forks = isinstance(dig(session, "fork"), dict)
    steers = any(
        dig(holder, "_meta", "steering", "supported") is True for holder in (answer, capabilities)
    )
    return (
        Claim("resume", [way for way, advertised in resume.items() if advertised], HANDSHAKE),
        Claim("fork_history", ["fork"] if forks else [], HANDSHAKE),
        Claim("steering", ["extension"] if steers else [], HANDSHAKE),
        Claim("images", images, HANDSHAKE),
        Claim("resources", embeds, HANDSHAKE),
        Claim("mcp", [way for way, advertised in mcp.items() if advertised], HANDSHAKE),
        Claim("sessions.list", lists, HANDSHAKE),
    )
