"""Layer 6: assembles one drill from a sandbox, a scripted model and a driver."""

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending
from capdrill.rig.drill import observes
from capdrill.rig.findings import NotApplicable
from capdrill.rig.script import Step

__all__ = ["Ending", "Inconclusive", "NotApplicable", "NotUnderstood", "Proof", "Step", "observes"]
