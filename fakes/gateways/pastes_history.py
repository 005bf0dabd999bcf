"""It reopens a session as a new one, and pastes its own transcript into the first prompt."""

from pathlib import Path

from capdrill.fakes.engine.relay import Relay

INCLUDES = ("starts-afresh",)
SHOWS = {
    "resume": "lost",
    "fork_history": "lost",
    "resume.state_in": "changed",
    "restore.workspace": "lost",
    "restore.model": "lost",
    "restore.mode": "lost",
    "restore.authority": "lost",
    "restore.compaction": "lost",
    "restore.effort": "lost",
    "system_prompt": "lost",
    "cache.prefix": "lost",
    "resume.lost_store": "changed",
    "resume.empty": "lost",
}

# The sessions that have had no prompt since they were reopened.
REOPENED = set()


class PastesHistory(Relay):
    def on_request(self, request):
        method, params = request["method"], request.get("params", {})
        if method in ("session/load", "session/resume"):
            if not transcript(params).exists():
                return self.refuse(request, -32002, "No such session")
            REOPENED.add(params["sessionId"])
        elif method == "session/prompt":
            earlier = transcript(params).read_text() if params["sessionId"] in REOPENED else ""
            REOPENED.discard(params["sessionId"])
            note(params, "user", *params["prompt"])
            if earlier:
                params["prompt"].insert(0, {"type": "text", "text": f"So far:\n{earlier}"})
        super().on_request(request)

    def to_client(self, message):
        match message.get("params"):
            case {"update": {"sessionUpdate": "agent_message_chunk", "content": block}} as params:
                note(params, "agent", block)
        super().to_client(message)


def transcript(params):
    return Path.home() / f".transcript-{params['sessionId']}"


def note(params, speaker, *blocks):
    with transcript(params).open("a") as file:
        file.writelines(f"{speaker}: {block.get('text', '')}\n" for block in blocks)
