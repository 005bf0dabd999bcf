"""Whose releases a series of results goes over: the agent's, or those of the gateway before it.

All else is the same along a series, so that a change in it is never blamed on the wrong one.
"""

from dataclasses import replace
from enum import StrEnum

from capdrill.matrix.diff import Pair
from capdrill.truth.records import DrilledSetup, TargetResult
from capdrill.truth.vocabulary import label


class Walked(StrEnum):
    AGENT = "agent"
    GATEWAY = "gateway"

    def version(self, result: TargetResult) -> str:
        return (
            result.through.version if self is Walked.GATEWAY and result.through else result.version
        )

    def owner(self, result: TargetResult) -> str:
        """The id of the one whose releases they are."""
        return result.through.id if self is Walked.GATEWAY and result.through else result.id

    def fixed(self, result: TargetResult) -> tuple[DrilledSetup, str]:
        """What the results of one series share. An engine is a part of the agent."""
        if self is Walked.GATEWAY and result.through:
            return result.setup._replace(through=result.through.name), result.engine or ""
        return result.lineage, ""

    def other_causes(self, pair: Pair, row: str) -> list[str]:
        """What differs between two results besides the release, and so may have changed the row."""
        if self is Walked.AGENT:
            return pair.setup_changes(row)
        rest = Pair(replace(pair.old, through=pair.new.through), pair.new)
        return rest.setup_changes(row) + rest.agent_changes

    def label(self, result: TargetResult) -> str:
        """The series as `track` takes it: only the one that stays fixed has a version."""
        if self is Walked.GATEWAY and result.through:
            gateway = result.through.name
            return label(result.id, result.surface, result.version, result.profile, gateway)
        return replace(result, version="").full_label
