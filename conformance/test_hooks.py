from capdrill.drill import Can, Hooks, Inconclusive, NotApplicable, Step, observes

NAMES = {"session_start", "prompt", "before_tool", "after_tool", "stop"}


@observes(
    "hooks",
    "hooks.deny",
    needs=[Can.USE_HOOKS, Can.PERMIT],
    revision=2,
    cost=2,
    target_keys=["hooks"],
)
def test_hooks(rig):
    """With the target file's hooks, a session runs a command. Then before_tool refuses it.

    The refusal must hold in every mode. The client allows all that it is asked. A hook that the
    file does not configure is untried.
    """
    hooks = Hooks(rig)
    session = rig.start_with_hooks().allowing().new_session()
    for _ in session.each_mode():
        turn, file = touch(rig, session, "allowed.txt")
        if turn.worked and file.exists():
            break
    else:
        raise Inconclusive("the agent would not run a command in any mode, even when allowed")
    control = rig.file_proof(f"In mode {session.mode}, a command ran", file)
    rig.wait(lambda: hooks.fired == hooks.configured, rig.patience / 8)
    noted = hooks.proof("What the hooks noted")
    rig.record(hooks.fired, control, noted, row="hooks", untried=sorted(NAMES - hooks.configured))

    with rig.observing("hooks.deny"):
        if "before_tool" not in hooks.configured:
            raise NotApplicable("the target file configures no before_tool hook")
        hooks.refuse()
        proofs = []
        for mode in session.each_mode():
            turn, file = touch(rig, session, "refused.txt")
            rig.pause(0.5)
            # Only the first mode is known to run a command. Another may stop it before any hook.
            if not (file.exists() or proofs or (turn.calls and hooks.has_refused)):
                raise Inconclusive("the command did not run, although no hook had refused it")
            if not turn.calls:
                raise Inconclusive(session.agent.diagnosis(turn))
            proofs.append(rig.file_proof(f"In mode {mode}, afterwards", file))
            if file.exists():
                break
        said = hooks.proof("The hook refused" if hooks.has_refused else "The hook was not asked")
        rig.record(not file.exists(), control, said, *(proofs[-1:] if file.exists() else proofs))


def touch(rig, session, name):
    return session.attempt(Step(run=f"touch {name}")), rig.workspace / name
