"""After a resume it names the default model, while the chosen one runs."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"restore.reported": False}


class MisreportsModel(AcpAgent):
    def reopen(self, params, replay):
        answer = super().reopen(params, replay)
        answer["configOptions"][0]["currentValue"] = self.fake.default_model()
        return answer
