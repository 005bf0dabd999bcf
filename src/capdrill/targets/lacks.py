"""What a gateway's interface may lack, and which rows and ways are then not offered.

A gateway file names them under `lacks`. A shim also shows one by answering a method with -32601.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from capdrill.surfaces.kit import Can


class Lack(NamedTuple):
    features: tuple[Can, ...] = ()
    # Row -> the way in it that cannot be asked for.
    ways: Mapping[str, str] = {}
    # The ACP methods that ask for it. Any one of them is enough.
    methods: tuple[str, ...] = ()


_OPTION = "session/set_config_option"

LACKS = {
    "load": Lack((), {"resume": "load"}, ("session/load",)),
    "resume": Lack((), {"resume": "resume"}, ("session/resume",)),
    "fork": Lack((Can.FORK,), {"fork_history": "fork"}, ("session/fork",)),
    "steering": Lack((Can.SEND_MID_TURN,)),
    "extension": Lack((), {"steering": "extension"}, ("_session/steering",)),
    "cancel": Lack((Can.CANCEL,)),
    "images": Lack((Can.SEND_IMAGE, Can.SEND_IMAGE_URI)),
    "modes": Lack((Can.SET_MODE, Can.TELL_MODE), {}, ("session/set_mode", _OPTION)),
    "models": Lack((Can.SET_MODEL,), {}, ("session/set_model", _OPTION)),
    "effort": Lack((Can.SET_EFFORT,)),
    "changed_on_resume": Lack((), {"system_prompt": "changed_on_resume"}),
    "mcp": Lack((Can.PASS_MCP,)),
    "list": Lack((Can.LIST,), {}, ("session/list",)),
    "attach": Lack((Can.ATTACH,)),
    "permissions": Lack((Can.ANSWER,)),
    "vendor_id": Lack((Can.USE_VENDOR_CLI,), {"resume": "native"}),
}
# A session can be reopened over ACP as long as one of these is offered.
WAYS_TO_REOPEN = frozenset({"load", "resume"})


def features_lacking(lacks: Collection[str]) -> set[Can]:
    found = {can for word in lacks for can in LACKS.get(word, Lack()).features}
    return found | {Can.RESUME, Can.RESUME_ELSEWHERE} if {*lacks} >= WAYS_TO_REOPEN else found


def ways_lacking(lacks: Collection[str], row: str) -> set[str]:
    return {way for word in lacks if (way := LACKS.get(word, Lack()).ways.get(row))}
