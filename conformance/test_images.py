import base64
import re
from contextlib import suppress

from capdrill.drill import Can, Ending, Inconclusive, Proof, observes

MENTION = re.compile(r"image|picture|attach|\.png|\bvision", re.IGNORECASE)
# An agent may encode the picture again, in any of these formats.
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"GIF8")
SMALLEST_PICTURE = 64


@observes(
    "images",
    "images.with_uri",
    needs=Can.SEND_IMAGE,
    row_needs={"images.with_uri": Can.SEND_IMAGE_URI},
    revision=1,
)
def test_images(rig):
    """A prompt carries a picture, for a model that is configured for vision.

    Its bytes must be in the turn's request.
    """
    session = rig.start().new_session()
    before = session.ask()
    for row, with_uri in (("images", False), ("images.with_uri", True)):
        if rig.wants(row):
            with rig.observing(row):
                turn = _show(rig, session, with_uri)
                rig.record(*judge(turn, before, names_its_models=rig.can(Can.USE_UNKNOWN_MODEL)))
                before = turn if turn.answer else before


@observes("images.unknown_model", needs=[Can.SEND_IMAGE, Can.USE_UNKNOWN_MODEL], revision=1)
def test_images_unknown_model(rig):
    """A prompt carries a picture, for a model that the agent has never heard of.

    It is noted if the model is told of it, or the client gets an error.
    """
    session = rig.start_with_unknown_model().new_session()
    control = session.ask()
    turn = _show(rig, session)

    rig.record(*judge_unknown_model(turn, control))


def _show(rig, session, with_uri=False):
    turn = session.attempt(image=rig.picture(with_uri))
    if turn.answer is None and turn.ending is not Ending.ERROR:
        raise Inconclusive(session.agent.diagnosis(turn))
    return turn


def judge(turn, before, names_its_models):
    arrived = bool(_pictures_in(turn) - _pictures_in(before))
    note = None if arrived else _note_in(turn, before)
    if note and not names_its_models and "model" in note.excerpt:
        raise Inconclusive(f"its model seems not to be set up for vision: {note.excerpt}")
    return arrived, note or _proof(turn, arrived)


def judge_unknown_model(turn, control):
    if _pictures_in(turn) - _pictures_in(control):
        return "delivered", _proof(turn, arrived=True)
    if turn.ending is Ending.ERROR:
        return "noted", turn.outcome("With a picture")
    if note := _note_in(turn, control):
        return "noted", note
    return "dropped", _proof(turn, arrived=False)


def _pictures_in(turn):
    """Those whose bytes are in the turn's request. An address or an empty block is none."""
    found = set()
    for image in turn.request.images:
        with suppress(ValueError):
            found.add(base64.urlsafe_b64decode(image + "=="))
    return {data for data in found if data.startswith(SIGNATURES) and len(data) > SMALLEST_PICTURE}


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
