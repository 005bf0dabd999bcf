"""All that the author of a surface imports. CONTRIBUTING.md has an example."""

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.turn import Ending
from capdrill.sandbox.process import Process
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import Fields, read_argv
from capdrill.surfaces.kit.session import Delivery, Driver, Image, RefusedSession, Session
from capdrill.surfaces.kit.surface import Can, Surface

__all__ = [
    "Can",
    "Delivery",
    "Driver",
    "Ending",
    "Fields",
    "Image",
    "Inconclusive",
    "Kind",
    "LaunchContext",
    "Process",
    "RefusedSession",
    "Session",
    "Surface",
    "read_argv",
]
