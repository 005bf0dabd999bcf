"""It accepts the client's choice of a mode, and does not pass it on."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {
    "auto_run": "lost",
    "auto_run.tools": "lost",
    "restore.mode": "changed",
    "fork.mode": "changed",
}


class KeepsModeToItself(Relay):
    def on_request(self, request):
        match request:
            case {"method": "session/set_mode"} | {"params": {"configId": "mode"}}:
                self.to_client({"jsonrpc": "2.0", "id": request["id"], "result": {}})
            case _:
                super().on_request(request)
