from capdrill.drill import Can, Ending, Inconclusive, NotApplicable, Proof, Step, observes

MOST_IDS = 4


@observes(
    "resume",
    "vendor_id",
    "resume.state_in",
    needs=[Can.RESUME, Can.START_OTHER],
    row_needs={"vendor_id": Can.USE_VENDOR_CLI, "resume.state_in": Can.TELL_ENDING},
    revision=1,
    cost=7,
    repeats_errors=True,
)
def test_swap_back(rig):
    """A turn on agent A; A ends; B works on in the same workspace; then back to A.

    By which ways is the model sent A's earlier prompt and reply? Each id that the client was shown
    is given to the vendor's CLI. Then the workspace and the home are each replaced by a fresh one.
    B is a fake, unless --swap-with names another target. Where the reply comes back as part of a
    prompt, and not as the model's own message, the way is `replay`.
    """
    story = Story(rig)
    own_ways = story.agent.ways
    ways = [way for way in own_ways if story.twice(story.comes_back_by, way)]
    untried = [way for way in ("load", "native") if way not in own_ways]
    working = list(ways)
    if not working:
        rig.require_storage()

    if "native" in own_ways:
        untried = []
        shown = ways and story.session.exposed_ids.get("session_id")
        rig.record(["session_id"] if shown else [], *story.proofs, row="vendor_id")
    elif rig.can(Can.USE_VENDOR_CLI) and rig.wants("resume", "vendor_id"):
        with rig.observing("vendor_id"):
            places = story.twice(story.ids_that_the_cli_resumes)
            rig.record(places, *story.cli_proofs)
            untried.remove("native")
            ways += ["native"] if places else []
    ways += ["replay"] if story.replays else []
    rig.record(ways, *story.proofs, row="resume", untried=untried)

    if rig.wants("resume.state_in"):
        with rig.observing("resume.state_in"):
            if not working:
                raise NotApplicable("no way brings its own session back")
            story.find_state(working[0])


class Story:
    def __init__(self, rig):
        self.rig, self.proofs, self.cli_proofs = rig, [], []
        self.replays = False
        self.begin()

    def begin(self, unhurried=False):
        """A's conversation, a later one as decoy and control, and then B's turn."""
        self.rig.step("A turn on agent A")
        self.agent = self.rig.start()
        self.session = self.agent.new_session()
        self.turn = self.session.ask()
        self.agent.wait_until_stored()
        self.decoy = (latest := self.agent.new_session()).ask()
        if self.decoy.knows_of(self.turn):
            raise Inconclusive("even a new session is sent the earlier conversation")
        self.proofs.append(self.decoy.proof("In a new session", self.turn.reply, "A's reply"))
        self.rig.pause(2 if unhurried else 0)
        latest.stop()
        self.needs_restart = self.pasted = False

        self.rig.step("Agent B takes over, with the history as text")
        try:
            other = self.rig.start_other().new_session()
            other.ask(text=f"So far: {self.turn.prompt}, {self.turn.reply}. ")
        except Inconclusive as error:
            raise Inconclusive(f"the agent to swap with failed: {error}") from None
        other.stop()

    def twice(self, attempt, *arguments):
        """One failure may be a race, or damage done by an earlier way. Ask again, from scratch."""
        worked = attempt(*arguments)
        if worked or not self.needs_restart:
            return worked
        self.rig.step("Once more, with a new conversation")
        self.begin(unhurried=True)
        worked = attempt(*arguments)
        if self.pasted and not self.replays:
            self.require_roles()
            self.replays = True
        return worked

    def comes_back_by(self, way):
        self.rig.step(f"Back to A by {way}")
        agent = self.rig.start()
        back = agent.reopen(self.session.id, way).attempt()
        worked = self.note(back, f"By {way}")
        if not worked:
            agent.new_session().ask()  # the control: a plain turn works in this process
        agent.stop()
        return worked

    def ids_that_the_cli_resumes(self):
        exposed, cli = self.session.exposed_ids, self.rig.start_vendor_cli()
        candidates = list(dict.fromkeys(id for ids in exposed.values() for id in ids))[:MOST_IDS]
        resumed, before = set(), len(self.proofs)
        for id in candidates:
            places = ", ".join(place for place, ids in exposed.items() if id in ids)
            back = cli.reopen(id).attempt()
            if self.note(back, f"By the vendor's CLI, with the id in {places}"):
                resumed.add(id)
        self.cli_proofs += self.proofs[before:]
        if not resumed:
            cli.new_session().ask()  # the control: the CLI works at all
        cli.stop()
        return [place for place, ids in exposed.items() if resumed.intersection(ids)]

    def note(self, back, context):
        came_back, proofs = judge(back, self.turn, self.decoy, context)
        worked = came_back and back.remembers_saying(self.turn)
        if came_back and not worked:
            self.pasted = True
            proofs = [back.proof(context, self.turn.reply, "A's reply only as part of a prompt")]
        self.proofs += proofs
        self.needs_restart |= not worked and back.ending is not Ending.UNSUPPORTED
        return worked

    def require_roles(self):
        """The control for a replay: the agent has a way to send the model's words as its own."""
        self.rig.step("Control: are the model's own messages sent as such within a session?")
        session, _ = self.rig.conversation()
        # A gateway may paste the history into every prompt. It cannot do so within a turn.
        turn = session.attempt(Step(run="ls" if self.rig.has_shell else ""))
        session.stop()
        if not any(message.role == "assistant" for message in turn.request.messages):
            raise Inconclusive("it sends all history as text, so a resume looks like a replay")
        says = "Within a session, the model is sent its own messages as such"
        self.proofs.append(Proof(says, turn.answer.event))

    def find_state(self, way):
        if self.needs_restart:
            self.begin()
        needed, proofs = self.places_needed(way)
        # With both gone in turn, make sure that the session is sound and neither was a mishap.
        if len(needed) == 2:
            if not self.comes_back_by(way):
                raise Inconclusive("the session no longer came back with everything in place")
            if self.places_needed(way)[0] != needed:
                raise Inconclusive("it needed both its home and its workspace in one try of two")
        self.rig.record(needed, *proofs)

    def places_needed(self, way):
        backs = {}
        fresh = {"workspace": self.rig.fresh_workspace, "home": self.rig.fresh_home}
        for place, without in fresh.items():
            self.rig.step(f"Back to A without its {place}")
            with without():
                session = self.rig.start().reopen(self.session.id, way)
                backs[place] = session.attempt()
                session.stop()
        return judge_state(backs, self.turn)


def judge(back, turn, decoy, context):
    worked = back.remembers(turn) and not back.knows_of(decoy)
    word = turn.reply if back.model_saw(turn.prompt) else turn.prompt
    proofs = [back.proof(context, word, "A's earlier prompt and reply")]
    if back.knows_of(decoy):
        proofs.append(back.proof(context, decoy.prompt, "the decoy conversation"))
    return worked, proofs


def judge_state(backs, turn):
    """`backs` has the turn that was taken without each place."""
    if not (needed := [place for place, back in backs.items() if not back.remembers(turn)]):
        raise Inconclusive("it keeps its sessions outside both its home and its workspace")
    what = "the earlier reply"
    return needed, [back.proof(f"With a fresh {p}", turn.reply, what) for p, back in backs.items()]
