from capdrill.drill import Can, Doubt, Inconclusive, observes


@observes("resume", needs=Can.RESUME, revision=1, live_turns=10)
def test_live_resume(rig):
    """A real model is told a code word. Does it know the word in a new process?"""
    story = Story(rig)
    absent = story.unsupported
    # A model may just be wrong. So "no" takes recall inside the session, and a second story.
    if story.forgot and story.agent.stays_alive:
        again = Story(rig, story.forgot)
        absent += again.forgot
        story.proofs += again.proofs
    doubtful = [way for way in story.ways if way not in story.worked + absent]
    if doubtful and not story.worked:
        raise Inconclusive(story.doubt)
    untried = doubtful + ([] if "native" in story.ways else ["native"])
    rig.record(story.worked, *story.proofs, untried=untried)


class Story:
    def __init__(self, rig, ways=()):
        self.rig, self.agent = rig, rig.start()
        self.ways = ways or self.agent.ways
        self.worked, self.forgot, self.unsupported = [], [], []
        self.proofs, self.doubt = [], Doubt.NOT_RECALLED

        session = self.agent.new_session()
        self.word = rig.tell(session)
        self.id = session.id if session.has_id else None
        if self.agent.stays_alive:
            inside = rig.recall(session, "In the same session")
            if inside.word != self.word:
                raise Inconclusive(Doubt.FORGETFUL)
            self.proofs.append(inside.proof)
        # The control is also a decoy, unless the only way back is "the latest session".
        if self.id:
            self.proofs.append(rig.control(self.agent))
        rig.pause(rig.patience / 10 if self.agent.stays_alive else 0)
        self.agent.stop()
        for way in self.ways:
            self.come_back_by(way)
        if self.worked and not self.id:
            self.proofs.append(rig.control(rig.start()))

    def come_back_by(self, way):
        agent, context = self.rig.start(), f"By {way}" if self.id else "By the flag for the latest"
        session = agent.reopen(self.id, way) if self.id else agent.latest(self.rig.workspace)
        if session.unsupported and agent.stays_alive:
            self.unsupported.append(way)
            self.proofs.append(self.rig.note(f"{context}: the agent does not have that method"))
        elif session.refused:
            self.doubt = self.rig.why_refused(session)
        else:
            recall = self.rig.recall(session, context)
            self.proofs.append(recall.proof)
            self.worked += [way] if recall.word == self.word else []
            self.forgot += [way] if recall.word is None else []
        agent.stop()


@observes("resume.latest", needs=Can.RESUME_LATEST, revision=1, live_turns=4)
def test_live_latest(rig):
    """A real model is told a code word here, and then another elsewhere. Which is "the latest"?"""
    agent = rig.start()
    here = rig.tell(agent.new_session())
    # Some agents order their sessions by whole seconds.
    rig.pause(1)
    there = rig.tell(agent.new_session(rig.repository("other")))

    recall = rig.recall(agent.latest(rig.workspace), "Latest")
    if recall.word not in (here, there):
        raise Inconclusive(Doubt.NOT_RECALLED)
    rig.record("cwd" if recall.word == here else "global", recall.proof, rig.control(agent))
