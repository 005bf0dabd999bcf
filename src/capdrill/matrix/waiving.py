"""Which of a gate's faults are waived, and which waivers have expired or are not needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from capdrill.core.errors import Exit
from capdrill.matrix.decision import Finding, Kind
from capdrill.matrix.policy import Policy, selects
from capdrill.matrix.waivers import Waiver, waiver_for
from capdrill.truth.records import TargetResult


def waived(fault: Finding, policy: Policy, today: date) -> Finding:
    assert fault.target
    if fault.exit is not Exit.BROKEN:
        return fault
    waivers = [waiver for waiver in policy.waivers if _is_for(waiver, fault.target)]
    return replace(fault, waived_by=waiver_for(waivers, fault.row, fault.target.version, today))


def _is_for(waiver: Waiver, target: TargetResult) -> bool:
    return any(selects(selector, target) for selector in waiver.targets)


def waiver_findings(
    policy: Policy, targets: Sequence[TargetResult], faults: Sequence[Finding], today: date
) -> Iterator[Finding]:
    used = {fault.waived_by for fault in faults}
    for waiver in policy.waivers:
        subject = f"{', '.join(map(str, waiver.targets))} {', '.join(waiver.names)}"
        name = f"the waiver for {subject} ({waiver.source})"
        if waiver.has_expired(today):
            says = f"{name} expired on {waiver.expires}. Its reason was: {waiver.reason}"
            yield Finding(Kind.EXPIRED_WAIVER, says)
        elif waiver not in used:
            own = [target for target in targets if _is_for(waiver, target)]
            cells = [target.cells.get(row) for target in own for row in waiver.names]
            if not cells or not all(cell and not cell.has_unknown for cell in cells):
                yield Finding(Kind.NOTE, f"{name} is for a cell that this run did not observe")
            elif any(waiver.spans(target.version) for target in own):
                yield Finding(Kind.UNUSED_WAIVER, f"{name} is no longer needed")
            else:
                says = f"{name} is for versions {waiver.versions}, not {own[0].version}"
                yield Finding(Kind.UNUSED_WAIVER, says)
