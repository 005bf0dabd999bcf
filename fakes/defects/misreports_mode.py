"""After a resume it names the default mode, while the chosen one holds."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"restore.reported": False}
HARMLESS_TO = ("restore.mode",)


class MisreportsMode(AcpAgent):
    def load_session(self, params):
        answer = super().load_session(params)
        answer["modes"]["currentModeId"] = self.fake.default_mode()
        return answer
