import re

from capdrill.drill import Ending, Inconclusive, NotApplicable, Proof, SwitchRefused, observes

# These leave the choice to the agent.
ROUTERS = re.compile(r"default|auto|best|recommended|plan", re.IGNORECASE)
# An effort, a context size or a date says nothing about which model it is.
DETAILS = re.compile(r"[\[(].*|/(none|minimal|low|medium|x?high|max)$|-(\d{8}|latest)$")
MOST_CHOICES = 4


@observes("model_choice")
def test_model_choice(rig):
    """A turn with the model that the target file names, and one with another that the client sets.

    Each request must name the model that was chosen. A name that is only an alias proves nothing,
    so then the next is tried.
    """
    session = rig.start().new_session()
    first = session.ask()
    offered = [*map(session.name_of, session.other_models), session.model]
    named = (name for name in (session.model, first.request.model) if is_configured(rig, name))
    chosen = rig.configured_model or next(named, "")
    at_start = judge(rig, chosen, first, None, offered) if chosen else None
    switched = switch(rig, session, first, offered)

    if not (findings := [each for each in (at_start, switched) if each]):
        if session.other_models:
            raise Inconclusive("no other model could be chosen by a name that a request would show")
        raise NotApplicable("it offers no second model, and its target file names none")
    words, proofs = zip(*findings, strict=True)
    if not any(words):
        raise Inconclusive(f"the names may be aliases: {proofs[-1].says}")
    reason = "" if switched and switched[0] else "no switch was seen, only the model at the start"
    rig.record("ignored" if "ignored" in words else "honoured", *proofs, reason=reason)


def switch(rig, session, first, offered):
    """The finding of the first other model that tells."""
    names = {model: session.name_of(model) for model in session.other_models}
    others = [it for it in names if not ROUTERS.search(names[it])]
    others = [it for it in others if not is_named(names[it], first.request.model)]
    # One that the target file does not name, or of another provider, may never answer.
    others.sort(key=lambda it: (not is_configured(rig, names[it]), -kinship(it, session.model)))
    found, before = None, first
    for model in others[:MOST_CHOICES]:
        try:
            session.set_model(model)
        except SwitchRefused:
            continue
        turn = session.attempt()
        if turn.ending is Ending.SILENT:
            break
        if turn.worked:
            found, before = judge(rig, names[model], turn, before, offered), turn
            if found[0]:
                break
    return found


def judge(rig, chosen, turn, before, offered):
    """The word is None where the choice may be an alias of the model in the request."""
    called = turn.request.model
    proof = Proof(f"The client chose {chosen}, and the request named {called}", turn.answer.event)
    if is_named(chosen, called):
        return "honoured", proof
    unchanged = before is not None and called == before.request.model
    is_another = any(is_named(other, called) for other in offered if other != chosen)
    if is_configured(rig, called) and not (unchanged or is_another):
        # The target file has both names, as where it defines an alias.
        return "honoured" if before and is_configured(rig, chosen) else None, proof
    one, other = " ".join(words_of(chosen)), " ".join(words_of(called))
    is_exact = re.search(r"\d", one) or (before and is_configured(rig, chosen))
    is_variant = f" {one} " in f" {other} " or ROUTERS.search(chosen)
    return "ignored" if is_exact and not is_variant else None, proof


def is_named(chosen, called):
    """With or without a provider before either. A family, like haiku, stands for its members."""
    one, other = words_of(chosen), words_of(called)
    shorter, longer = sorted((one, other), key=len)
    if not shorter:
        return False
    return longer[-len(shorter) :] == shorter or (
        len(one) == 1 and one[0].isalpha() and one[0] in other
    )


def words_of(name):
    return re.findall(r"[a-z\d]+", DETAILS.sub("", name.lower()))


def is_configured(rig, name):
    return rig.is_configured(re.split("[/:|]", DETAILS.sub("", name))[-1])


def kinship(name, current):
    return sum(one == other for one, other in zip(words_of(name), words_of(current), strict=False))
