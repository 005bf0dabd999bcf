import re
from difflib import SequenceMatcher

from capdrill.core.history import nonce
from capdrill.rig import Ending, Inconclusive, NotApplicable, Proof, observes


@observes("restore.model", "restore.workspace", breaks=True, cost=2)
def test_model_and_revision_after_restart(rig):
    """A session gets another model. While its agent is down, the workspace gets a new commit."""
    session = rig.start().new_session()
    first = chosen = session.ask()
    with rig.observing("restore.model"):
        chosen = _switch_model(rig, session, first)
    session.stop()

    subject = nonce("canary")
    rig.step("A new commit in the workspace")
    revision = rig.world.shell(f"git commit -q --allow-empty -m {subject} && git rev-parse HEAD")
    _, after = rig.restore(session, first)

    sign = next((word for word in (subject, revision[:7]) if after.model_saw(word)), None)
    proof = after.proof("After the resume", sign or subject, "the new commit")
    rig.record("told" if sign else "not_told", proof, row="restore.workspace")

    if chosen is not first:
        names = [turn.request.model for turn in (first, chosen, after)]
        says = ("The default model was", "The chosen model was", "After the resume it was")
        proofs = [
            Proof(f"{text} {name}", turn.answer.event)
            for text, name, turn in zip(says, names, (first, chosen, after), strict=True)
        ]
        rig.record("kept" if names[2] == names[1] else "reset", *proofs, row="restore.model")


def _switch_model(rig, session, first):
    """The turn on the first other model that shows in the request. Some names are only aliases."""
    if not session.session.other_models:
        raise NotApplicable("it offers no second model")
    # Models that the target file does not name, or of another family, may be routers or be
    # served from outside, and then never answer.
    configured = re.findall(r"[\w.-]+", repr(rig.setup.config))

    def distance(model):
        name = model.split("/")[-1]
        return name not in configured, -SequenceMatcher(a=name, b=first.request.model).ratio()

    models = sorted(session.session.other_models, key=distance)
    for model in models[:8]:
        session.session.set_model(model)
        turn = session.attempt()
        if turn.worked and turn.request.model != first.request.model:
            return turn
        if turn.ending is Ending.SILENT:
            raise Inconclusive(f"its model {model} is not served by the scripted one")
    raise Inconclusive("choosing another model did not change the model in the request")
