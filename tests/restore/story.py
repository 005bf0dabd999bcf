"""Builds the history of a session, message by message."""

from capdrill.core.history import Event, Kind
from capdrill.restore.ledger import Ledger
from capdrill.restore.packet import packet_of

NOW = {"repository": "/w/.git", "worktree": "/w", "revision": "abc", "dirty": {}}


def restore_packet(events, now, session_id=None):
    return packet_of(Ledger(events), now, session_id)


class Story:
    """One session, "s", on ACP v1 or v2."""

    def __init__(self, version=1, name="alpha"):
        self.events, self.version, self.name, self.starts, self.id = [], version, name, 0, 0
        self.start().call("session/new", {"sessionId": "s", **self.options()}, sessionId=None)

    def add(self, kind, **data):
        data = {"process": f"p{self.starts}", **data}
        self.events.append(Event(len(self.events), 0, kind, data))
        return self

    def options(self, mode="ask"):
        key = "id" if self.version == 1 else "configId"
        values = {"mode": mode, "model": "small"}
        options = [{key: f"the-{n}", "category": n, "currentValue": v} for n, v in values.items()]
        return {"configOptions": options}

    def send(self, method, **params):
        self.id += 1
        message = {"id": self.id, "method": method, "params": {"sessionId": "s", **params}}
        return self.add(Kind.TO_AGENT, message=message)

    def answer(self, result, id=None):
        return self.add(Kind.FROM_AGENT, message={"id": id or self.id, "result": result})

    def call(self, method, result, **params):
        return self.send(method, **params).answer(result)

    def update(self, name, session="s", **fields):
        params = {"sessionId": session, "update": {"sessionUpdate": name, **fields}}
        return self.add(Kind.FROM_AGENT, message={"method": "session/update", "params": params})

    def start(self, release="1.0.0"):
        self.starts += 1
        key = "agentInfo" if self.version == 1 else "info"
        result = {"protocolVersion": self.version, key: {"name": self.name, "version": release}}
        return self.add(Kind.START, argv=["agent"]).call("initialize", result, sessionId=None)

    def restart(self, mode="ask", release="1.0.0"):
        self.add(Kind.EXIT, status=-9).start(release)
        return self.call("session/resume", self.options(mode))

    def begin(self, text="go"):
        self.add(Kind.WORKSPACE, **NOW).send("session/prompt", prompt=[{"text": text}])
        self.prompt = self.id
        if self.version == 2:
            self.answer({"messageId": f"m{self.id}"}).update("state_update", state="running")
        return self.update("agent_message_chunk", messageId=f"reply{self.id}")

    def tool(self, id, kind, status=None):
        self.update(
            "tool_call" if self.version == 1 else "tool_call_update", toolCallId=id, kind=kind
        )
        return self.settle(id, status) if status else self

    def settle(self, id, status):
        return self.update("tool_call_update", toolCallId=id, status=status)

    def ask(self, method, id=9, session="s", **params):
        """A request of the agent."""
        message = {"id": id, "method": method, "params": {"sessionId": session, **params}}
        return self.add(Kind.FROM_AGENT, message=message)

    def reply(self, result, id=9):
        return self.add(Kind.TO_AGENT, message={"id": id, "result": result})

    def refuse(self, id=9, kind=Kind.TO_AGENT):
        return self.add(kind, message={"id": id, "error": {"message": "no"}})

    def end(self, reason="end_turn"):
        if self.version == 2:
            return self.update("state_update", state="idle", stopReason=reason)
        return self.answer({"stopReason": reason}, self.prompt)

    def turn(self):
        return self.begin().end()

    def packet(self, now=NOW):
        return restore_packet(self.events, now).to_json()

    def calls(self):
        calls = self.packet()["calls"]["near_the_break"]
        return [(call["id"], call["status"], call["effect"]) for call in calls]

    def doubted(self, now=NOW):
        lines = restore_packet(self.events, now).lines
        return {name: line.state for name, line in lines.items() if line.doubts}
