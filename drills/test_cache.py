from datetime import UTC, datetime, timedelta
from itertools import pairwise

from capdrill.drill import Can, Inconclusive, NotApplicable, Proof, Step, first_break, observes

BREAKS = {
    "resume": "After a resume",
    "changed_workspace": "After a resume in a changed workspace",
    "another_day": "After a resume on another day",
}
# Hours from UTC. It is always another day there than where the story begins.
EAST = 14


@observes("cache.prefix", needs=[Can.RESUME, Can.TELL_ENDING], revision=2, cost=4)
def test_cache_prefix(rig):
    """Three turns, one with a command. Then three resumes: plain, after a commit, and a day later.

    Each request must begin with all of the one before it: tools, system text and history. Marks
    for the cache may move. A day passes by a change of time zone. A prefix does not prove a hit.
    """
    now = datetime.now(UTC)
    # The story must not run over midnight.
    west = -10 if (now - timedelta(hours=12)).hour == 23 else -12
    session = rig.start(env=zone(west)).allowing().new_session()
    turns = [session.ask(), session.ask(Step(run="ls" if rig.has_shell else "")), session.ask()]
    own = [sent for turn in turns for sent in (*turn.calls, turn.answer)]
    found = {"turn": judge(own, "Within a session")}

    untried, last = {}, turns[-1]
    try:
        for way, context in BREAKS.items():
            session.stop()
            if way == "changed_workspace":
                rig.shell(
                    "echo More. > more.txt && git add . && git commit -qm More && touch new.txt"
                )
            agent = rig.start(env=zone(EAST if way == "another_day" else west)).allowing()
            session, after = rig.restore(session, last, agent)
            found[way], last = judge([last.answer, after.answer], context), after
        if found["another_day"][0] and not sees_the_zone(session, turns[0], last, now, west):
            untried["another_day"] = "its date does not follow the time zone"
    except (Inconclusive, NotApplicable) as why:
        doubt = str(why) if isinstance(why, Inconclusive) else ""
        untried = {way: doubt for way in BREAKS if way not in found}

    # Each of the later ways is a resume too, and on a command line so is each turn.
    holding = [way for way, (holds, _) in found.items() if holds and way not in untried]
    holding = holding if "turn" in holding or session.agent.stays_alive else []
    holding = holding if "resume" in holding else [way for way in holding if way == "turn"]
    proofs = sorted(found.values(), key=lambda each: each[0])
    reason = next(iter(untried.values()), "")
    rig.record(holding, *(proof for _, proof in proofs), untried=list(untried), reason=reason)


def zone(hours):
    """In the names of these zones, the sign is the other way round."""
    return {"TZ": f"Etc/GMT{-hours:+d}"}


def judge(requests, context):
    for earlier, later in pairwise(requests):
        if at := first_break(earlier.request, later.request):
            share = int(100 * at.share)
            says = f"{context}, the request differs in its {at.place}, after {share}% of it"
            return False, Proof(says, later.event, f"{at.before!r} became {at.after!r}")
    return True, Proof(f"{context}, the request begins with the one before", requests[-1].event)


def sees_the_zone(session, first, last, now, west):
    """The control for another day: the agent names no date, or else the date of its zone."""
    days = [(now + timedelta(hours=hours)).date() for hours in (west, 0, EAST)]
    if not any(names(first, day) for day in days):
        return True
    later = days[-1]
    return names(first, days[0]) and (
        names(last, later) or names(session.agent.new_session().ask(), later)
    )


def names(turn, day):
    forms = ("%Y-%m-%d", "%Y/%m/%d", "%B %-d", "%B %d", "%b %-d", "%b %d", "%-d %B", "%-m/%-d/%Y")
    return any(turn.request.has(day.strftime(form)) for form in forms)
