"""Gives a session another model than its first, in a way that shows in a request."""

from difflib import SequenceMatcher

from capdrill.core.errors import Inconclusive
from capdrill.core.turn import Ending, Turn
from capdrill.drill.agent import DrilledSession
from capdrill.drill.findings import NotApplicable
from capdrill.drill.rig import Rig


def switch_model(rig: Rig, session: DrilledSession, first: Turn) -> tuple[str, Turn]:
    """The first other model that shows in a request, and that turn. Some names are only aliases."""
    if not session.other_models:
        raise NotApplicable("it offers no second model")

    def distance(model: str) -> tuple[bool, bool, float]:
        """One that the target file does not name, or of another family, may never answer."""
        name = model.split("/")[-1]
        likeness = SequenceMatcher(a=name, b=first.request.model).ratio()
        # To choose "default" is to choose none, so a resume may well take the settings' model.
        return name in ("default", "auto"), not rig.is_configured(name), -likeness

    models = sorted(session.other_models, key=distance)
    for model in models[:8]:
        session.set_model(model)
        turn = session.attempt()
        if turn.worked and turn.request.model != first.request.model:
            return model, turn
        if turn.ending is Ending.SILENT:
            raise Inconclusive(f"its model {model} is not served by the scripted one")
    raise Inconclusive("choosing another model did not change the model in the request")
