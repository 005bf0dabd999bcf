from capdrill.judges.input import fate_of
from capdrill.rig import Ending, Step, observes


@observes("steering", "second_prompt", cost=2)
def test_steering(rig):
    """More input arrives in the middle of a reply that ends in a tool call."""
    agent = rig.start().allowing()
    session = agent.new_session()
    control = session.ask()

    fates, proofs = {}, {}
    if rig.wants("steering"):
        rig.step("Input by the steering extension")
        fates["extension"], proofs["extension"] = _interject(rig, session, session.steer, control)
    rig.step("Input by a second prompt")
    fates["prompt"], proofs["prompt"] = _interject(rig, session, session.begin, control)

    rig.record(fates["prompt"], proofs["prompt"], row="second_prompt")
    joined = [way for way, fate in fates.items() if fate == "injected"]
    rig.record(joined, *(proof.about(f"By {way}") for way, proof in proofs.items()), row="steering")


def _interject(rig, session, send, control):
    first = session.begin(Step(run="ls", hold=True)).held()
    second = send()
    rig.world.wait(lambda: second.ended, 0.4)
    first.release()

    # A turn that was replaced, or a prompt that was merged into it, may never be answered.
    def reached_model():
        return second.so_far().answer

    def refused():
        return second.delivery.ending in (Ending.ERROR, Ending.UNSUPPORTED)

    rig.world.wait(lambda: first.ended or reached_model())
    rig.world.wait(lambda: refused() or reached_model())
    rig.world.wait(lambda: first.ended and second.ended, 1)
    rig.settle(0.2)
    return fate_of(first.finish(patience=0), second.finish(patience=0), control)
