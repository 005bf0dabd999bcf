"""Tries the same things in every mode, and makes a grid of their outcomes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from typing import TypeAlias

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.untrusted import as_typed, one_line
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.outcomes import CallOutcome
from capdrill.drill.rig import Rig
from capdrill.surfaces.kit.session import SwitchRefused
from capdrill.truth.rows import Starts

# Tries some of the names, from the first on. None says that there is no such thing to try.
Trial: TypeAlias = Callable[[DrilledSession, Sequence[str]], Mapping[str, CallOutcome | None]]

_LIKELIEST_FIRST = ("ran", "asked", "blocked", "reviewed")


class EveryMode:
    """`seen` has the outcomes so far, by mode."""

    def __init__(self, rig: Rig, start: Callable[[], DrilledAgent] | None = None) -> None:
        self._rig, self._start = rig, start or rig.start
        self._agent, self._needs_restart = self._start(), False
        first = self._agent.new_session()
        first.calibrate()
        self._unused: DrilledSession | None = first
        self.modes, self.initial, self.doubt = first.modes, first.mode, first.doubt_about_modes
        self.seen: dict[str, dict[str, CallOutcome]] = {}
        self._lost: dict[str, str] = {}
        self._allowed: list[CallOutcome] = []
        self._trials: dict[str, Trial] = {}

    def try_in(self, mode: str, names: Sequence[str], trial: Trial) -> None:
        """The scripted model fails every review, and some agents then give up on their reviewer.

        So what was stopped after a review is tried again, in a new process.
        """
        self._rig.step(f"Mode {mode}")
        self._trials |= dict.fromkeys(names, trial)
        outcomes, left = self.seen.setdefault(mode, {}), list(names)
        try:
            while left:
                answers = trial(session := self.session_in(mode), left)
                tried = {name: outcome for name, outcome in answers.items() if outcome}
                if session.mode != mode:
                    raise SwitchRefused(f"the agent went over to {session.mode} by itself")
                since = list(dropwhile(lambda pair: pair[1].word != "reviewed", tried.items()))
                self._needs_restart = bool(since)
                again = {name for name, outcome in since if outcome.word in ("asked", "blocked")}
                outcomes |= tried
                left = [name for name in left if name in again or name not in answers]
        except Inconclusive as error:
            self._rig.require_sound_record()
            self._lost.setdefault(mode, str(error))
            outcomes |= dict.fromkeys(left, CallOutcome(None, Proof("")))
            # A turn that is still running would leave its marks on the next mode.
            self._needs_restart |= not isinstance(error, SwitchRefused)

    def prove_witnesses(self, trial: Trial) -> None:
        """If nothing ran, nothing shows that a start would have been seen. So one is allowed."""
        words = {got.word for *_, got in self._calls}
        if "blocked" in words and "ran" not in words:
            for mode, name, _ in [each for each in self._calls if each[-1].word == "asked"][:1]:
                self._allow(mode, name, trial)

    def session_in(self, mode: str) -> DrilledSession:
        if self._needs_restart:
            self._rig.step("A new process")
            self._agent.kill()
            self._agent, self._needs_restart = self._start(), False
        session, self._unused = self._unused or self._agent.new_session(), None
        session.set_mode(mode)
        return session

    def record(self, caveat: str = "") -> None:
        self._doubt_what_has_no_control()
        starts, grid = starts_in(self.seen, self._allowed), dict[str, dict[str, str | None]]()
        proofs, doubts = [], [f"{mode}: {why}" for mode, why in self._lost.items()]
        for mode, outcomes in self.seen.items():
            grid[mode] = {}
            for name, outcome in outcomes.items():
                if outcome.by_start and name not in starts.get(mode, ()):
                    says = "may have started unseen, and the answer may be the program's own"
                    outcome = outcome.doubted(says)
                grid[mode][name] = outcome.word
                if outcome.proof.says:
                    says = f"{mode}: `{as_typed(name)}` {outcome.proof.says}"
                    proofs.append(replace(outcome.proof, says=says, part=(mode, name)))
                    if outcome.word is None:
                        doubts.append(f"{says}: {outcome.proof.excerpt}")
        every = (*self._allowed, *(got for *_, got in self._calls))
        if not any(got.went_through for got in every):
            sample = doubts[0] if doubts else proofs[0].excerpt
            raise Inconclusive(f"no call ran or was asked about in any mode: {sample}")
        reason = "; ".join(filter(None, (*doubts[:1], caveat, self.doubt)))
        self._rig.record(grid, *proofs, reason=reason, started=starts)

    @property
    def _calls(self) -> list[tuple[str, str, CallOutcome]]:
        """Each outcome so far, after its mode and its name."""
        return [(mode, *pair) for mode, seen in self.seen.items() for pair in seen.items()]

    def _doubt_what_has_no_control(self) -> None:
        """A malformed call is stopped every time too. So a call of its kind must go through."""
        stopped = (got for *_, got in self._calls if got.word == "blocked")
        kinds = dict.fromkeys(got.kind for got in stopped if got.kind)
        unproven = {kind for kind in kinds if not self._works(kind)}
        for outcomes in self.seen.values():
            # The very words with which the mode refuses a call that has a control will do.
            proven = (got for got in outcomes.values() if got.kind not in unproven)
            refusals = {_words(got) for got in proven if got.word == "blocked"}
            for name, got in outcomes.items():
                if got.kind in unproven and _words(got) not in refusals:
                    outcomes[name] = got.doubted("failed, and no such call works here")

    def _works(self, kind: str) -> bool:
        calls = [
            (mode, name, got) for mode, name, got in self._calls if got.kind == kind and got.word
        ]
        stopped = [got for *_, got in calls if got.word == "blocked"]
        if all(got.had_control for got in stopped) and any(got.is_control for *_, got in calls):
            return True
        mode, name, _ = min(calls, key=lambda call: _LIKELIEST_FIRST.index(call[-1].word))
        return any(got.is_control for got in self._allow(mode, name, self._trials[name]))

    def _allow(self, mode: str, name: str, trial: Trial) -> list[CallOutcome]:
        """Makes one call as a control, with a client that allows it."""
        self._rig.step(f"Control: in mode {mode}, the client allows `{as_typed(name)}`")
        with suppress(Inconclusive):
            session = self.session_in(mode)
            session.agent.allowing()
            self._allowed += (found := list(filter(None, trial(session, [name]).values())))
            return found
        return []


def starts_in(
    seen: Mapping[str, Mapping[str, CallOutcome]], controls: Sequence[CallOutcome] = ()
) -> Starts:
    """A silent witness proves something only if it spoke elsewhere, and missed no run here."""
    every = (*controls, *(got for outcomes in seen.values() for got in outcomes.values()))
    working = {who for got in every for who in got.witnesses}
    starts: Starts = {}
    for mode, outcomes in seen.items():
        watched = {name: got for name, got in outcomes.items() if got.sure_witnesses & working}
        reliable = not any(got.word == "ran" and not got.witnesses for got in watched.values())
        unseen = {
            n: got for n, got in outcomes.items() if got.word == "blocked" and not got.witnesses
        }
        refusals = {_words(got) for n, got in unseen.items() if n in watched and reliable}
        for name, got in outcomes.items():
            # Where no witness is sure, the very words that kept another from starting will do.
            if got.started or (name in unseen and _words(got) in refusals):
                starts.setdefault(mode, {})[name] = got.started
    return starts


def _words(outcome: CallOutcome) -> str:
    return one_line(outcome.answer)
