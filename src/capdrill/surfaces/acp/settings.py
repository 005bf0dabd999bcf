"""A session's mode and model, which ACP has offered in two ways: by name, and as config options."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from capdrill.core.jsondata import Json, dig, objects


@dataclass(frozen=True)
class Setting:
    name: str
    current: str
    choices: tuple[str, ...]
    option_id: str | None
    offered_by_name: bool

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


def setting_in(opened: Json, name: Literal["mode", "model"]) -> Setting | None:
    """From the answer that opened a session."""
    options = {
        str(option.get("id") or option.get("configId")): option
        for option in objects(dig(opened, "configOptions"))
    }
    in_category = (key for key, option in options.items() if option.get("category") == name)
    option_id = name if name in options else next(in_category, None)
    listed = objects(dig(opened, f"{name}s", f"available{name.title()}s"))
    if listed:
        current = dig(opened, f"{name}s", f"current{name.title()}Id")
        choices = [entry.get("id") or entry.get("modelId") for entry in listed]
    elif option_id:
        current, groups = (options[option_id].get(key) for key in ("currentValue", "options"))
        entries = [e for group in objects(groups) for e in objects(group.get("options", [group]))]
        choices = [entry.get("value") for entry in entries]
    else:
        return None
    if not isinstance(current, str):
        return None
    names = dict.fromkeys(choice for choice in (*choices, current) if isinstance(choice, str))
    return Setting(name, current, tuple(names), option_id, bool(listed))
