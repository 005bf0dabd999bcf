import re

from capdrill.drill import Ending, Inconclusive, NotApplicable, Proof, SwitchRefused, observes

# These leave the choice to the agent.
ROUTERS = re.compile(r"default|auto|best|recommended|plan", re.IGNORECASE)
# An effort, a context size or a date says nothing about which model it is.
DETAILS = re.compile(r"[\[(].*|/(none|minimal|low|medium|x?high|max)$|-(\d{8}|latest)$")
SIZES = {"mini", "nano", "lite", "pro", "max", "codex"}
MOST_CHOICES = 4


@observes("model_choice")
def test_model_choice(rig):
    """A turn with the model that the target file names, and one with another that the client sets.

    Each request must name the model that was chosen. A name that is only an alias proves nothing,
    so then the next is tried.
    """
    session, first = rig.conversation()
    offered = [*map(session.name_of, session.other_models), session.model]
    chosen = rig.configured_model or (session.model if is_configured(rig, session.model) else "")
    at_start = judge(rig, chosen, first, None, offered) if chosen else None
    switched = switch(rig, session, first, offered)

    if not (findings := [each for each in (at_start, switched) if each]):
        if session.other_models:
            raise Inconclusive("no other model could be chosen by a name that a request would show")
        raise NotApplicable("it offers no second model, and its target file names none")
    words, proofs = zip(*findings, strict=True)
    if "ignored" not in words and not words[-1]:
        raise Inconclusive(f"the name may be an alias: {proofs[-1].says}")
    reason = "" if switched else "no switch could be tried, only the model at the start"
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
    if ROUTERS.search(chosen) or is_variant(chosen, called):
        return None, proof
    are_both_offered = all(any(is_named(it, name) for it in offered) for name in (chosen, called))
    if are_both_offered or is_sibling(chosen, called):
        return "ignored", proof
    if before and is_configured(rig, chosen):
        # The target file may define it as an alias. It would not do so for the same model again.
        if called == before.request.model:
            return "ignored", proof
        return "honoured" if is_configured(rig, called) else None, proof
    return None, proof


def is_variant(chosen, called):
    """As gpt-5-high is of gpt-5, unlike gpt-5-mini."""
    one, other = words_of(chosen), words_of(called)
    shorter, longer = sorted((one, other), key=len)
    return longer[: len(shorter)] == shorter and not SIZES.intersection(longer[len(shorter) :])


def is_sibling(chosen, called):
    """Two numbered models of one family, as gemini-2.5-flash and gemini-3.5-flash are."""
    numbered = all(re.search(r"\d", name) for name in (chosen, called))
    return numbered and words_of(called)[0] in words_of(chosen)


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
