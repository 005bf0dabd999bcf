"""What became of input that was sent while the model was in the middle of a reply."""

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.core.untrusted import around


def fate_of(first: Turn, second: Turn, control: Turn) -> tuple[str, Proof]:
    """`first` was held in a reply that ends in a tool call, and `second` was sent meanwhile.

    Joining and queueing look alike except here: input that joins the turn is in the request
    that carries the tool's result. `control` is an earlier plain turn of the same session.
    """
    (call,) = first.calls
    own = [sent for sent in first.sent if sent.heard and sent.event > call.event]
    carrying = [sent for sent in own if sent.request.has(second.prompt)]
    if not carrying:
        if second.ending in (Ending.ERROR, Ending.UNSUPPORTED):
            return "refused", second.outcome("The second input")
        return "lost", Proof("The second input was not refused, and never reached the model")
    arrival, last = carrying[0], carrying[-1].request
    message = arrival.request.saying(second.prompt)
    assert message

    def proof(says: str) -> Proof:
        return Proof(says, arrival.event, around(message.text, second.prompt))

    # Some agents quote the newest prompt twice as a matter of course.
    if last.count(second.prompt) > max(control.request.count(control.prompt), 1):
        return "doubled", Proof("The model was sent the second input twice", carrying[-1].event)
    finished = [sent for sent in own if sent.event < arrival.event]
    if first.ending is Ending.CANCELLED or not (finished or first.result_of(call)):
        # An agent may drop the reply, not the turn, to take the input in sooner.
        if first.ending is Ending.COMPLETED and (first.event or 0) > arrival.event:
            return "injected", proof("The running turn went on with the second input")
        return "replaces", proof("The first turn was given up, and the second input was sent")
    if any(arrival.request.has(sent.token) for sent in finished):
        return "queued", proof("The second input was sent after the first turn's last reply")
    if finished:
        raise Inconclusive("the second input went to the model beside the first turn")
    return "injected", proof("The second input was sent with the running turn's tool result")
