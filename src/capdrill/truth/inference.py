# MOVED
# ruff: noqa
from capdrill.truth.lineage import Backing as Grounds

__all__ = ["Grounds"]


def speaking_for(lineage, version, row) -> Grounds | str:  # type: ignore  # gone: Lineage.backing
    from capdrill.truth.lineage import Lineage, Unbacked

    try:
        return Lineage(lineage).backing(version, row)
    except Unbacked as lack:
        return str(lack)
