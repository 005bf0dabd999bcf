"""A check is a file of conformance/gateway/, and a case is one way of putting it to the test."""

import runpy
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.places import CONFORMANCE
from capdrill.gateway.bench import MODES, Bench, Options
from capdrill.gateway.config import USUAL, GatewayConfig
from capdrill.gateway.findings import CheckVerdict, Finding, verdict_of
from capdrill.gateway.providers import PROVIDERS, GatewayProvider
from capdrill.gateway.trial import Trial, prepare_kit

SUITE = CONFORMANCE / "gateway"


@dataclass(frozen=True)
class Case:
    config: GatewayConfig
    run: Callable[[Bench], list[Finding]]
    applies: Callable[[Options], bool] = lambda _: True

    @property
    def place(self) -> tuple[bool, bool, GatewayConfig]:
        """In a run: the usual configuration first, and Kit, which leaves most behind, last."""
        return self.config.kit, self.config != USUAL, self.config

    def findings(self, bench: Bench) -> list[Finding]:
        """A case that breaks off is unknown, and is never lost."""
        try:
            return self.run(bench)
        except Inconclusive as doubt:
            reason = str(doubt)
        except Exception as error:
            reason = f"a fault in capdrill: {error!r}"
        return [Finding("the whole case", "all", "all", CheckVerdict.UNKNOWN, reason)]


@dataclass(frozen=True)
class Check:
    name: str
    rule: str
    file: Path
    cases: tuple[Case, ...]


def check_name(file: Path) -> str:
    return file.stem.removeprefix("test_").replace("_", "-")


@cache
def all_checks() -> tuple[Check, ...]:
    checks = []
    for file in sorted(SUITE.glob("test_*.py")):
        members = runpy.run_path(str(file))
        cases = tuple(member for member in members.values() if isinstance(member, Case))
        rule = " ".join(members["__doc__"].partition("\n\n")[0].split())
        checks.append(Check(check_name(file), rule, file, cases))
    return tuple(checks)


def case(
    providers: Iterable[GatewayProvider] = PROVIDERS,
    *,
    modes: Sequence[str] = MODES,
    config: GatewayConfig = USUAL,
    fakes_only: bool = False,
    needs_matrix: bool = False,
) -> Callable[[Callable[[Trial], None]], Case]:
    """Try a function for each of these providers, in each mode.

    It stops at its first violation and runs its controls last, so its story is as short as can be.
    """
    providers = tuple(providers)

    def lanes(options: Options) -> list[GatewayProvider]:
        chosen = (each for each in providers if each in options.providers)
        return [each for each in chosen if not (fakes_only and each in options.real)]

    def applies(options: Options) -> bool:
        lacking = (needs_matrix and not options.matrix) or (
            config.store == "postgres" and not options.postgres
        )
        return bool(lanes(options) and set(modes) & set(options.modes) and not lacking)

    def decorate(function: Callable[[Trial], None]) -> Case:
        def run(bench: Bench) -> list[Finding]:
            return [
                finding
                for mode in modes
                if mode in bench.options.modes
                for finding in _round(bench, function, lanes(bench.options), mode, config)
            ]

        return Case(config, run, applies)

    return decorate


def _round(
    bench: Bench,
    function: Callable[[Trial], None],
    providers: Sequence[GatewayProvider],
    mode: str,
    config: GatewayConfig,
) -> list[Finding]:
    """A gateway keeps its providers' records apart, so they are tried side by side."""
    name = function.__name__.removeprefix("test_").replace("_", " ")
    try:
        if config.kit:
            prepare_kit(bench)
        bench.use(config)
    except Inconclusive as doubt:
        return [
            Finding(name, each.name, mode, CheckVerdict.UNKNOWN, str(doubt)) for each in providers
        ]
    meeting = _RestartBarrier(len(providers), lambda other: bench.restart(other or config))

    def play(trial: Trial) -> None:
        trial.begin()
        function(trial)

    def attempt(provider: GatewayProvider) -> Finding:
        trial = Trial(bench, provider, mode, meeting.attend)
        try:
            verdict, reason = verdict_of(lambda: play(trial))
        finally:
            meeting.leave()
        story = tuple(trial.story)
        return Finding(name, provider.name, mode, verdict, reason or trial.note, str(config), story)

    pool = ThreadPoolExecutor(len(providers))
    try:
        return list(pool.map(attempt, providers))
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, they end with the sandbox


class _RestartBarrier:
    """Restarts the gateway once, when every trial that is still running has asked for it."""

    def __init__(self, members: int, action: Callable[[GatewayConfig | None], None]) -> None:
        self._members, self._action = members, action
        self._waiting = self._held = 0
        self._failure = ""
        self._changed = threading.Condition()

    def attend(self, config: GatewayConfig | None) -> None:
        with self._changed:
            held = self._held
            self._waiting += 1
            self._changed.wait_for(lambda: self._held > held or self._waiting == self._members)
            if self._held == held:
                self._waiting, self._held = 0, held + 1
                self._changed.notify_all()
                self._failure = verdict_of(lambda: self._action(config))[1]
            if self._failure:
                raise Inconclusive(f"after a restart, {self._failure}")

    def leave(self) -> None:
        with self._changed:
            self._members -= 1
            self._changed.notify_all()
