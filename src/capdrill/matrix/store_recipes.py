"""A store has the results of one target file for each target.

A file that extends another keeps its id, so nothing else would tell their results apart.
"""

import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.matrix.file import as_input_error
from capdrill.matrix.revisions import other_recipe
from capdrill.matrix.store import open_store
from capdrill.truth.records import TargetResult
from capdrill.truth.store import is_store
from capdrill.truth.vocabulary import label

REPLACED_FOLDER = "replaced"


class Recipe(NamedTuple):
    """A target, and the digest of the target file that it is drilled with."""

    id: str
    surface: str
    profile: str
    kind: str
    model: str
    digest: str

    @classmethod
    def of(cls, run: TargetResult) -> "Recipe":
        return cls(run.id, run.surface, run.profile, run.kind, run.model, run.recipe)

    @property
    def label(self) -> str:
        return label(self.id, self.surface, None, self.profile)

    def clashes_with(self, other: "Recipe") -> bool:
        same_target = self._replace(digest=other.digest) == other
        return same_target and other_recipe(self.digest, other.digest)


def make_way(folder: Path, recipes: Collection[Recipe], *, replace: bool) -> None:
    """Refuses a store that has runs of other target files, or moves them where no reader looks."""
    clashes = dict(_clashes(folder, recipes))
    labels = ", ".join(sorted({recipe.label for recipe in clashes.values()}))
    if clashes and not replace:
        raise InputError(
            f"{folder} has results of {labels} from another target file, or from this one "
            "before it changed. To keep both, use another --store or another `id`. To set the "
            "earlier results aside, add --replace."
        )
    for file in clashes:
        *store, _, agent, surface, name = file.parts
        place = Path(*store, REPLACED_FOLDER, agent, surface, name)
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
        except OSError as error:
            raise InputError(f"cannot move {file} to {place}: {error.strerror}") from None
    if clashes:
        said = f"The runs of {labels} with another target file are now in {REPLACED_FOLDER}/."
        print(printable(said), file=sys.stderr)


def _clashes(folder: Path, recipes: Collection[Recipe]) -> Iterator[tuple[Path, Recipe]]:
    if not is_store(folder):
        return
    store = open_store(folder)
    for agent in sorted({recipe.id.lower() for recipe in recipes}):
        with as_input_error():
            runs = store.runs(agent)
        for file, stored in zip(store.files(agent), map(Recipe.of, runs), strict=True):
            if any(map(stored.clashes_with, recipes)):
                yield Path(file), stored
