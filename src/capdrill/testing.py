"""pytest fixtures for other projects. Opt in with `pytest_plugins = ["capdrill.testing"]`."""

import os
from collections.abc import Iterator
from typing import Any

import pytest

from capdrill.core.model import ModelRequest
from capdrill.fakes.providers import Call, FakeProviders
from capdrill.model.answers import AnswerQueues, QueuedAnswer
from capdrill.model.server import ModelServer

__all__ = ["Call", "FakeProviders", "ScriptedModel", "fake_providers", "scripted_model"]


class ScriptedModel:
    """Gives the queued answers in order, and after them `Scripted reply N.`"""

    def __init__(self) -> None:
        self._queues = AnswerQueues()
        self._server = ModelServer(self._queues)
        self.url = self._server.url

    @property
    def requests(self) -> list[ModelRequest]:
        return [exchange.request for exchange in self._server.exchanges]

    def say(self, text: str, **options: Any) -> None:
        """`options` are a Step's for tokens, reasoning and the output limit: see docs/drills.md."""
        self._add(say=text, **options)

    def run(self, command: str, **options: Any) -> None:
        """Answer with a call of the shell tool. `options` are as for `say`."""
        self._add(run=command, **options)

    def fail(self, status: int = 500) -> None:
        self._add(fail=status)

    def _add(self, **written: Any) -> None:
        self._queues.add([QueuedAnswer.read(written)])


@pytest.fixture
def scripted_model() -> Iterator[ScriptedModel]:
    """A model server on loopback that records each request."""
    model = ScriptedModel()
    with model._server:
        yield model


@pytest.fixture
def fake_providers(
    request: pytest.FixtureRequest,
    tmp_path_factory: pytest.TempPathFactory,
    monkeypatch: pytest.MonkeyPatch,
) -> FakeProviders:
    """The fake CLIs, first on PATH. Gateways also search ~/.local/bin, so HOME is replaced too."""
    home = tmp_path_factory.mktemp("home")
    scripted = "scripted_model" in request.fixturenames
    model_url = request.getfixturevalue("scripted_model").url if scripted else None
    fakes = FakeProviders.install(home / ".local" / "bin", model_url)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(fakes.directory), prepend=os.pathsep)
    return fakes
