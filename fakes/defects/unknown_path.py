"""It calls a path that is no model API's."""

from capdrill.fakes.engine.model import Completion

SHOWS = {"*": None}
REASON = "POST /v9/oracle"


class UnknownPath(Completion):
    def path(self):
        return "/v9/oracle"
