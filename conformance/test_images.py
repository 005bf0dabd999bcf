import re

from capdrill.drivers.session import Image
from capdrill.rig import Ending, Inconclusive, Proof, observes
from capdrill.rig.picture import draw, pictures_in

MENTION = re.compile(r"image|picture|attach|\.png|\bvision", re.IGNORECASE)


@observes("images", "images.with_uri")
def test_images(rig):
    """A prompt carries a picture, for a model that is configured for vision."""
    session = rig.start().new_session()
    before = session.ask()
    for row, with_uri in (("images", False), ("images.with_uri", True)):
        if not rig.wants(row):
            continue
        with rig.observing(row):
            turn = _show(rig, session, with_uri)
            arrived = bool(pictures_in(turn) - pictures_in(before))
            note = None if arrived else _note_in(turn, before)
            if note and rig.setup.target.unknown_model is None and "model" in note.excerpt:
                raise Inconclusive(f"its model seems not to be set up for vision: {note.excerpt}")
            rig.record(arrived, note or _proof(turn, arrived))
            before = turn if turn.answer else before


@observes("images.unknown_model")
def test_images_unknown_model(rig):
    """A prompt carries a picture, for a model that the agent has never heard of."""
    session = rig.start_with_unknown_model().new_session()
    control = session.ask()
    turn = _show(rig, session)
    if pictures_in(turn) - pictures_in(control):
        rig.record("delivered", _proof(turn, arrived=True))
    elif turn.ending is Ending.ERROR:
        rig.record("noted", turn.outcome("With a picture"))
    elif note := _note_in(turn, control):
        rig.record("noted", note)
    else:
        rig.record("dropped", _proof(turn, arrived=False))


def _show(rig, session, with_uri=False):
    # Outside the workspace, so that no listing of it can pass for a note about the picture.
    path = draw(rig.home.with_name(f"drawn-{int(with_uri)}.png"))
    turn = session.attempt(image=Image(path, with_uri))
    if turn.answer is None and turn.ending is not Ending.ERROR:
        raise Inconclusive(session.agent.diagnosis(turn))
    return turn


def _note_in(turn, control):
    """A line about the picture that the model is sent in its place."""
    known = {line for message in control.request.messages for line in message.text.splitlines()}
    for message in turn.request.messages:
        for line in message.text.splitlines():
            if line not in known and MENTION.search(line):
                return Proof("The model got a note in its place", turn.answer.event, line[:200])
    return None


def _proof(turn, arrived):
    if turn.answer is None:
        return turn.outcome("With a picture")
    says = "The picture's bytes were" if arrived else "No picture was"
    return Proof(f"{says} in the turn's request", turn.answer.event)
