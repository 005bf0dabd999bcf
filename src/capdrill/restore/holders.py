"""The connections that have one session open.

A holder falls behind when another takes a turn. If it then takes one too, the session has diverged,
and stays so until it is opened again.
"""

from capdrill.restore.records import Connection


class Holders:
    def __init__(self, first: Connection) -> None:
        self._all = {first}
        self._behind: set[Connection] = set()
        self.diverged = False

    def __contains__(self, connection: Connection) -> bool:
        return connection in self._all

    @property
    def alive(self) -> int:
        return sum(holder.alive for holder in self._all)

    def join(self, connection: Connection) -> None:
        self._all = {holder for holder in self._all if holder.alive} | {connection}
        self._behind &= self._all - {connection}
        self.diverged = False

    def leave(self, connection: Connection) -> None:
        self._all.discard(connection)

    def take_turn(self, connection: Connection) -> None:
        self.diverged |= connection in self._behind
        self._behind = self._all - {connection}
