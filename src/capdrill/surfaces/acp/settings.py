"""A session's settings. ACP has offered its mode and model in two ways: by name, and as options."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from capdrill.core.jsondata import Json, dig, objects

# In a target file, in place of an id: there is no such thing.
NONE = "none"

Name: TypeAlias = Literal["mode", "model", "thought_level"]

# A category is optional. Without one, an option is known by its name or by its values.
_TITLES = {
    "mode": r"mode(?!l)|permission|approv|autonomy|sandbox|access|trust|policy|safety",
    "model": r"model|llm",
    "thought_level": r"think|reason|thought|effort",
}
_LOOKS = r"speed|fast|verbos|theme|display|output|editor"
_MODES = r"plan|read.?only|yolo|bypass|accept.?edits|auto.?(edit|approve)|full.?access|ask"


@dataclass(frozen=True)
class Setting:
    name: str
    current: str
    choices: tuple[str, ...]
    option_id: str | None
    offered_by_name: bool
    is_a_guess: bool

    def requests(self, choice: str, version: int) -> Iterator[tuple[str, dict[str, Json]]]:
        """The ways to make a choice, to be tried in turn."""
        if self.offered_by_name:
            yield f"session/set_{self.name}", {f"{self.name}Id": choice}
        if self.option_id:
            typed = {"type": "id"} if version > 1 else {}
            yield (
                "session/set_config_option",
                {"configId": self.option_id, "value": choice, **typed},
            )


def setting_in(opened: Json, name: Name, named: str = "") -> Setting | None:
    """From the answer that opened a session. `named` is the option's id in the target file."""
    options = _options(opened)
    in_category = (key for key, option in options.items() if option.get("category") == name)
    signs = {key: _signs(name, key, options[key]) for key in uncategorised(opened)}
    likely = sorted((key for key in signs if any(signs[key])), key=signs.__getitem__, reverse=True)
    stated = [key for key in ([named] if named else [name, *in_category]) if key in options]
    option_id = next(iter(stated or ([] if named else likely)), None)
    listed = [] if named else objects(dig(opened, f"{name}s", f"available{name.title()}s"))
    if listed:
        current = dig(opened, f"{name}s", f"current{name.title()}Id")
        choices = [entry.get("id") or entry.get("modelId") for entry in listed]
    elif option_id:
        current, choices = options[option_id].get("currentValue"), _values(options[option_id])
    else:
        return None
    if not isinstance(current, str):
        return None
    names = dict.fromkeys(choice for choice in (*choices, current) if isinstance(choice, str))
    return Setting(name, current, tuple(names), option_id, bool(listed), not (stated or listed))


def option_offering(opened: Json, value: str, but: str | None) -> Setting | None:
    keys = (key for key, option in _options(opened).items() if value in _values(option))
    return next((setting_in(opened, "mode", key) for key in keys if key != but), None)


def uncategorised(opened: Json) -> list[str]:
    """The options with a list of values, of which the agent does not say what they are for."""
    return [
        key
        for key, option in _options(opened).items()
        if _values(option) and str(option.get("category") or "_").startswith("_")
    ]


def _options(opened: Json) -> dict[str, Json]:
    options = objects(dig(opened, "configOptions"))
    return {str(option.get("id") or option.get("configId")): option for option in options}


def _values(option: Json) -> list[Json]:
    groups = objects(option.get("options"))
    return [
        each.get("value") for group in groups for each in objects(group.get("options", [group]))
    ]


def _signs(name: Name, key: str, option: Json) -> tuple[bool, bool]:
    title = f"{key} {option.get('name')}".lower()
    by_value = any(re.fullmatch(_MODES, str(value).lower()) for value in _values(option))
    others = _LOOKS if name == "thought_level" else f"{_LOOKS}|{_TITLES['thought_level']}"
    by_title = re.search(_TITLES[name], title) and not re.search(others, title)
    return name == "mode" and by_value, bool(by_title)
