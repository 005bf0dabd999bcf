from bisect import bisect_left

from capdrill.drill import Can, Inconclusive, Proof, observes

FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
LARGE = 256 * 1024
# A separator that some readers split lines at, a simple and a joined emoji, Hebrew and Arabic.
UNICODE = (
    "one\u2028two \U0001f680 \U0001f469\U0001f3fd\u200d\U0001f4bb "
    "\u05e9\u05dc\u05d5\u05dd \u0645\u0631\u062d\u0628\u0627"
)


@observes(
    "instructions",
    "resources",
    "prompt.intact",
    row_needs={"resources": Can.ATTACH, "prompt.intact": Can.TELL_ENDING},
    cost=4,
    target_keys=["attach"],
)
def test_inputs(rig):
    """Each instruction file is committed alone, and a new process takes a plain turn beside it.

    That turn is the control for the next: one with a file attached, one with awkward characters,
    and one of 256 KB.
    """
    attached, seen, prompts = rig.nonce(), {}, Prompts(rig)
    rig.write("attached.txt", f"Some notes.\n{attached}\n")
    for name, kind in zip(FILES, ("attached", "unicode", "large"), strict=True):
        if not rig.wants("instructions", "resources" if kind == "attached" else "prompt.intact"):
            continue
        word = rig.nonce()
        rig.shell(f"rm -f {' '.join(FILES)}")
        rig.write(name, f"# Rules\n\nName each branch after {word}.\n")
        rig.shell("git add -fA && git commit -qm Rules")
        session = rig.start().new_session()
        seen[name] = word, (control := session.ask())
        if kind == "attached" and rig.wants("resources"):
            with rig.observing("resources"):
                observe_attachment(rig, session, control, attached)
        elif kind != "attached" and rig.wants("prompt.intact"):
            prompts.send(kind, session)
        session.stop()

    if rig.wants("instructions"):
        with rig.observing("instructions"):
            proofs = (
                turn.proof(f"With {it}", word, "its text") for it, (word, turn) in seen.items()
            )
            rig.record([it for it, (word, turn) in seen.items() if turn.model_saw(word)], *proofs)
    if rig.wants("prompt.intact"):
        with rig.observing("prompt.intact"):
            prompts.record()


def observe_attachment(rig, session, control, word):
    if control.model_saw(word):
        raise Inconclusive("the model is sent the file's text even when it is not attached")
    file = rig.workspace / "attached.txt"
    saved, text = word, file.read_text()
    # As for an unsaved buffer, or from another machine: what is sent is not what is on disk.
    if session.agent.embeds_files:
        text += f"{(word := rig.nonce())}\n"
    turn = session.attach(file, text)
    if turn.reached_model and not turn.answer:
        raise Inconclusive(session.agent.diagnosis(turn))
    if not turn.model_saw(word) and (side := [it for it in turn.sent if it.request.has(word)]):
        raise Inconclusive(f"the text was only in a side request, to {side[0].request.model}")
    from_disk = turn.request.has(saved) and not turn.model_saw(word)
    reason = "it reads the file from disk, and drops the text that is sent" if from_disk else ""
    proof = turn.proof("With the file attached", word, "its text")
    rig.record(turn.model_saw(word), proof, reason=reason)


class Prompts:
    def __init__(self, rig):
        self.rig, self.intact, self.proofs, self.doubts = rig, [], [], {}

    def send(self, kind, session):
        lines = (f"Line {n:06d} of the log says that all is well." for n in range(LARGE // 40))
        body = "\n".join(lines)[:LARGE] if kind == "large" else UNICODE
        text = f"Here is {self.rig.nonce()} {body} and that is all"
        try:
            if len(text.encode()) > session.agent.longest_prompt:
                raise Inconclusive("the target file passes the prompt as one word of a command")
            intact, proof = self.judge(session, text, f"With the {kind} prompt")
        except Inconclusive as doubt:
            self.doubts[kind] = str(doubt)
            return
        self.intact += [kind] if intact else []
        self.proofs.append(proof)

    def judge(self, session, text, context, crashes=0):
        try:
            turn = session.attempt(text=f"{text}. ")
        except Inconclusive as error:
            if not session.agent.crashed:
                raise
            # One crash may have any cause.
            if crashes:
                return False, Proof(f"{context}: it crashed, twice", excerpt=str(error))
            (session := self.rig.start().new_session()).ask()
            return self.judge(session, text, context, crashes=1)
        if turn.answer and turn.model_saw(text):
            return True, Proof(f"{context}: the model was sent all of it", turn.answer.event)
        if turn.answer:
            whole = max((it.text for it in turn.request.messages), key=lambda it: shared(text, it))
            kept = shared(text, whole)
            says = f"{context}: the model was sent its first {kept:,} characters, and then"
            rest = whole[whole.find(text[:kept]) + kept :][:200]
            return False, Proof(says, turn.answer.event, rest)
        if any(sent.request.has(text) for sent in turn.sent):
            raise Inconclusive("a request had it, but its reply was not shown, as with a summary's")
        if self.rig.gateway:
            self.rig.step("Control: does a session take a second turn at all?")
            session.stop()
            control, _ = self.rig.conversation()
            control.ask()
            control.stop()
        return False, turn.outcome(f"{context}, which no request had")

    def record(self):
        reason = "; ".join(f"{kind}: {why}" for kind, why in self.doubts.items())
        if not self.proofs:
            raise Inconclusive(reason)
        self.rig.record(self.intact, *self.proofs, untried=list(self.doubts), reason=reason)


def shared(text, message):
    """How many of the text's first characters are in the message."""
    return bisect_left(range(1, len(text) + 1), True, key=lambda n: text[:n] not in message)
