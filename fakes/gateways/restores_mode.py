"""It remembers the mode that the client chose, and sets it again after a resume."""

from pathlib import Path

from capdrill.fakes.engine.relay import Relay

AGENT = "resets-mode"
SHOWS = {"restore.mode": "repaired"}


class RestoresMode(Relay):
    def on_answer(self, request, answer):
        method, params = request["method"], request.get("params", {})
        if "result" in answer and (mode := chosen_in(params)):
            memo(params).write_text(mode)
        reopened = "result" in answer and method in ("session/load", "session/resume")
        if not (reopened and memo(params).exists()):
            return super().on_answer(request, answer)
        mode = memo(params).read_text()

        def restored(setting, outcome):
            answer["result"] |= outcome["result"]
            answer["result"]["modes"]["currentModeId"] = mode
            self.to_client(answer)

        option = {"sessionId": params["sessionId"], "configId": "mode", "value": mode}
        self.ask(request | {"method": "session/set_config_option", "params": option}, restored)


def chosen_in(params):
    return params["value"] if params.get("configId") == "mode" else params.get("modeId")


def memo(params):
    return Path.home() / f".mode-{params['sessionId']}"
