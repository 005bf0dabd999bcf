import base64
import re
from contextlib import suppress

from capdrill.drill import Can, Ending, Inconclusive, Proof, observes

MENTION = re.compile(r"image|picture|attach|\.png|\bvision", re.IGNORECASE)
BLIND = re.compile(r"model|vision|multimodal", re.IGNORECASE)
ADVICE = "Tell the agent in the target file that its model has vision"
# What tells two copies of one line apart.
VARYING = re.compile(r"[0-9a-f]*\d[0-9a-f]*")
# An agent may encode the picture again, in any of these formats.
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"GIF8")
SMALLEST_PICTURE = 64


@observes(
    "images",
    "images.with_uri",
    needs=Can.SEND_IMAGE,
    row_needs={"images.with_uri": Can.SEND_IMAGE_URI},
    revision=2,
)
def test_images(rig):
    """A prompt carries a picture, for a model that is configured for vision.

    Its bytes must be in the turn's request. If they go to another request, the agent probably
    takes its model for blind, and the cell is unknown.
    """
    session, before = rig.conversation()
    for row, with_uri in (("images", False), ("images.with_uri", True)):
        if rig.wants(row):
            with rig.observing(row):
                turn = _show(rig, session, with_uri)
                rig.record(*judge(turn, before, names_its_models=rig.can(Can.USE_UNKNOWN_MODEL)))
                before = turn if turn.answer else before


@observes("images.unknown_model", needs=[Can.SEND_IMAGE, Can.USE_UNKNOWN_MODEL], revision=2)
def test_images_unknown_model(rig):
    """A prompt carries a picture, for a model that the agent has never heard of.

    It is noted if the model is told of it, or the client gets an error.
    """
    session = rig.start_with_unknown_model().new_session()
    # Two, since some agents add lines of their own from the second turn on.
    session.ask()
    control = session.ask()
    turn = _show(rig, session)

    rig.record(*judge_unknown_model(turn, control))


def _show(rig, session, with_uri=False):
    turn = session.attempt(image=rig.picture(with_uri))
    if turn.answer is None and turn.ending is not Ending.ERROR:
        raise Inconclusive(session.agent.diagnosis(turn))
    return turn


def judge(turn, before, names_its_models):
    if _new_pictures(turn.request, before):
        return True, _proof(turn, arrived=True)
    turn.require_understood()
    note = _note_in(turn, before)
    if _aside(turn, before):
        raise Inconclusive(f"the picture went to a side request, and not to the turn's. {ADVICE}")
    if note and not names_its_models and BLIND.search(note.excerpt):
        raise Inconclusive(f"the model got a note in its place: {note.excerpt}. {ADVICE}")
    return False, note or _proof(turn, arrived=False)


def judge_unknown_model(turn, control):
    if _new_pictures(turn.request, control):
        return "delivered", _proof(turn, arrived=True)
    if turn.ending is Ending.ERROR:
        return "noted", turn.outcome("With a picture")
    turn.require_understood()
    if (aside := _aside(turn, control)) and turn.model_saw(aside.token):
        return "noted", Proof("The model got another request's description of it", aside.event)
    if note := _note_in(turn, control):
        return "noted", note
    return "dropped", _proof(turn, arrived=False)


def _aside(turn, before):
    return next((sent for sent in turn.sent if _new_pictures(sent.request, before)), None)


def _new_pictures(request, before):
    return _pictures_in(request) - _pictures_in(before.request)


def _pictures_in(request):
    """Those whose bytes are there. An address or an empty block is none."""
    found = set()
    for image in request.images:
        with suppress(ValueError):
            found.add(base64.urlsafe_b64decode(image + "=="))
    return {data for data in found if data.startswith(SIGNATURES) and len(data) > SMALLEST_PICTURE}


def _note_in(turn, control):
    """A line about the picture that the model is sent in its place."""
    known = {line for each in control.request.messages for line in _plain(each.text).splitlines()}
    for message in turn.request.messages:
        for line in message.text.splitlines():
            if _plain(line) not in known and MENTION.search(line):
                return Proof("The model got a note in its place", turn.answer.event, line[:200])
    return None


def _plain(text):
    return VARYING.sub("", text)


def _proof(turn, arrived):
    if turn.answer is None:
        return turn.outcome("With a picture")
    says = "The picture's bytes were" if arrived else "No picture was"
    return Proof(f"{says} in the turn's request", turn.answer.event)
