"""ACP version 2. A prompt is only acknowledged; its turn ends with an idle state."""

from collections.abc import Callable

from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig
from capdrill.sandbox.peer import Request
from capdrill.surfaces.acp import CLIENT, Acp, AcpDriver
from capdrill.surfaces.acp.connection import AcpConnection
from capdrill.surfaces.acp.session import AcpSession, SessionKeys, stop
from capdrill.surfaces.kit import Driver, LaunchContext
from capdrill.surfaces.kit.session import Delivery


class Acp2Session(AcpSession):
    def __init__(
        self,
        connection: AcpConnection,
        keys: SessionKeys,
        session_id: str,
        opened: Json,
        is_allowing: Callable[[], bool],
    ) -> None:
        super().__init__(connection, keys, session_id, opened, is_allowing)
        self._open: list[Delivery] = []
        self._running = False

    def _deliver(self, delivery: Delivery, params: Json) -> None:
        self._open.append(delivery)
        super()._deliver(delivery, params)

    def _answered(self, call: Request, delivery: Delivery) -> None:
        if not call.succeeded:
            super()._answered(call, delivery)

    def updated(self, update: dict[str, Json], event: Event) -> None:
        super().updated(update, event)
        if update.get("sessionUpdate") != "state_update":
            return
        if update.get("state") in ("running", "requires_action"):
            self._running = True
        # Any other idle state is a repeat, even if it has the last stop reason.
        elif update.get("state") == "idle" and self._running:
            self._running = False
            self._expose("stop_result", update, any_uuid=True)
            error = str(dig(update, "error", "message") or "")
            while self._open:
                stop(self._open.pop(), update.get("stopReason"), event.seq, error)


class Acp2Driver(AcpDriver):
    version = 2
    ways = ("resume",)
    session_type = Acp2Session

    def _greeting(self) -> Json:
        return {"protocolVersion": 2, "info": CLIENT, "capabilities": self._forms()}


class Acp2(Acp):
    def start(self, context: LaunchContext) -> Driver:
        return Acp2Driver(context, self)


SURFACE = Acp2
