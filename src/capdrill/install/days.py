"""Days as registries and users write them. A day is UTC's, and is kept as YYYY-MM-DD."""

import re
from datetime import UTC, date, datetime

from capdrill.core.errors import InputError


def moment_of(time: object) -> datetime | None:
    """None for whatever is no time. One without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(str(time))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def day_of(time: object) -> str | None:
    moment = moment_of(time)
    return moment.date().isoformat() if moment else None


def end_of(day: str) -> str:
    """With a zone, since uv would read a bare day in the machine's own."""
    return f"{day}T23:59:59.999Z"


def typed_day(text: str, flag: str) -> str:
    day = text.strip()
    if not (re.fullmatch(r"\d{4}-\d\d-\d\d", day) and day_of(day)):
        raise InputError(f"{flag} takes a day as YYYY-MM-DD, not {text!r}")
    if date.fromisoformat(day) > (today := datetime.now(UTC).date()):
        raise InputError(f"{flag} {day} is in the future: in UTC, today is {today}")
    return day
