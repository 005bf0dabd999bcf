"""The drills that capdrill ships, read without starting pytest."""

import runpy
from functools import cache

from capdrill.core.places import CONFORMANCE, DRILLS
from capdrill.rig.drill import Drill, drill_of


@cache
def all_drills() -> tuple[Drill, ...]:
    folders = (CONFORMANCE, DRILLS, DRILLS / "live")
    files = sorted(file for folder in folders for file in folder.glob("test_*.py"))
    members = (member for file in files for member in runpy.run_path(str(file)).values())
    return tuple(drill for member in members if (drill := drill_of(member)))
