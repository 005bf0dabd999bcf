"""The marks that say whether two results come from the same drill and the same target file.

Format 1 had digests of source code in their place. Those compare only with each other, and stand
for the first revision of each drill.
"""

import re

_OLD_DIGEST = re.compile(r"[0-9a-f]{12}")


def drill_mark(name: str, revision: int, variant: str = "") -> str:
    return f"{name}@{revision}" + (variant and f" {variant}")


def is_old(mark: str) -> bool:
    return bool(_OLD_DIGEST.fullmatch(mark))


def other_drill(one: str, other: str) -> bool:
    if not (one and other):
        return False
    if is_old(one) != is_old(other):
        return not re.match(r"[^@]+@1( |$)", other if is_old(one) else one)
    return one != other


def other_recipe(one: str, other: str) -> bool:
    return bool(one and other) and is_old(one) == is_old(other) and one != other
