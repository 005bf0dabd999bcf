from capdrill.rig import Ending, Inconclusive, NotApplicable, observes
from capdrill.rig.folders import fresh_home, fresh_workspace

MOST_IDS = 4


@observes("resume", "vendor_id", "resume.state_in", cost=7)
def test_swap_back(rig):
    """A turn on agent A; A ends; B works on in the same workspace; then back to A.

    Does A's own session come back, by which ways, and what had to survive for that?
    """
    story = Story(rig)
    own_ways = story.agent.driver.ways
    ways = [way for way in own_ways if story.twice(story.comes_back_by, way)]
    untried = [way for way in ("load", "native") if way not in own_ways]
    working = list(ways)
    if not working:
        rig.require_storage()

    if "native" in own_ways:
        untried = []
        shown = ways and story.session.session.exposed["session_id"]
        rig.record(["session_id"] if shown else [], *story.proofs, row="vendor_id")
    elif rig.has_native and rig.wants("resume", "vendor_id"):
        with rig.observing("vendor_id"):
            places = story.twice(story.ids_that_the_cli_resumes)
            rig.record(places, *(p for p in story.proofs if "vendor's CLI" in p.says))
            untried.remove("native")
            ways += ["native"] if places else []
    rig.record(ways, *story.proofs, row="resume", untried=untried)

    if rig.wants("resume.state_in"):
        with rig.observing("resume.state_in"):
            if not working:
                raise NotApplicable("no way brings its own session back")
            story.find_state(working[0])


class Story:
    def __init__(self, rig):
        self.rig, self.proofs = rig, []
        self.begin()

    def begin(self, unhurried=False):
        """A's conversation, a later one as decoy and control, and then B's turn."""
        self.rig.step("A turn on agent A")
        self.agent = self.rig.start()
        self.session = self.agent.new_session()
        self.turn = self.session.ask()
        self.agent.settle()
        self.decoy = self.agent.new_session().ask()
        if self.decoy.knows_of(self.turn):
            raise Inconclusive("even a new session is sent the earlier conversation")
        self.proofs.append(self.decoy.proof("In a new session", self.turn.reply, "A's reply"))
        self.rig.settle(2 if unhurried else 0)
        self.agent.stop()
        self.spoilt = False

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
        if worked or not self.spoilt:
            return worked
        self.rig.step("Once more, with a new conversation")
        self.begin(unhurried=True)
        return attempt(*arguments)

    def comes_back_by(self, way):
        self.rig.step(f"Back to A by {way}")
        agent = self.rig.start()
        back = agent.reopen(self.session.id, way).attempt()
        worked = self.judge(back, f"By {way}")
        if not worked:
            agent.new_session().ask()  # the control: a plain turn works in this process
        agent.stop()
        return worked

    def ids_that_the_cli_resumes(self):
        exposed, cli = self.session.session.exposed, self.rig.start_native()
        candidates = list(dict.fromkeys(id for ids in exposed.values() for id in ids))[:MOST_IDS]
        resumed = set()
        for id in candidates:
            places = ", ".join(place for place, ids in exposed.items() if id in ids)
            back = cli.reopen(id).attempt()
            if self.judge(back, f"By the vendor's CLI, with the id in {places}"):
                resumed.add(id)
        if not resumed:
            cli.new_session().ask()  # the control: the CLI works at all
        cli.stop()
        return [place for place, ids in exposed.items() if resumed.intersection(ids)]

    def judge(self, back, context):
        worked = back.remembers(self.turn) and not back.knows_of(self.decoy)
        missing = self.turn.reply if back.model_saw(self.turn.prompt) else self.turn.prompt
        what = "A's earlier prompt and reply"
        self.proofs.append(back.proof(context, self.turn.reply if worked else missing, what))
        if back.knows_of(self.decoy):
            self.proofs.append(back.proof(context, self.decoy.prompt, "the decoy conversation"))
        self.spoilt |= not worked and back.ending is not Ending.UNSUPPORTED
        return worked

    def find_state(self, way):
        if self.spoilt:
            self.begin()
        needed, proofs = [], []
        for place, without in (("workspace", fresh_workspace), ("home", fresh_home)):
            self.rig.step(f"Back to A without its {place}")
            with without(self.rig):
                session = self.rig.start().reopen(self.session.id, way)
                back = session.attempt()
                session.stop()
            proofs.append(back.proof(f"With a fresh {place}", self.turn.reply, "the earlier reply"))
            needed += [] if back.remembers(self.turn) else [place]
        # With both gone in turn, make sure that the session itself is still sound.
        if len(needed) == 2 and not self.comes_back_by(way):
            raise Inconclusive("the session no longer came back with everything in place")
        if not needed:
            raise Inconclusive("it keeps its sessions outside both its home and its workspace")
        self.rig.record(needed, *proofs)
