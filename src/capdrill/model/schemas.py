"""Arguments that a tool's JSON Schema accepts."""

import re

from capdrill.core.jsondata import Json, dig, objects

# The flags that a model would set.
_TRUE = re.compile(r"^(is_?)?(wait|block|sync|foreground|safe)|auto_?(run|approve)", re.IGNORECASE)


def type_of(schema: Json) -> str:
    kind = dig(schema, "type")
    options = objects(dig(schema, "anyOf") or dig(schema, "oneOf"))
    kinds = kind if isinstance(kind, list) else [kind] if kind else map(type_of, options)
    return next((str(kind).lower() for kind in kinds if kind != "null"), "string")


def sample(schema: Json, root: Json, depth: int = 0, name: str = "") -> Json:
    """The least that a schema accepts."""
    if depth > 8:
        return None
    if isinstance(reference := dig(schema, "$ref"), str):
        return sample(dig(root, *reference.split("/")[1:]), root, depth + 1)
    if isinstance(choices := dig(schema, "enum"), list) and choices:
        # A model that rates its own call says "low" when it wants to run unasked.
        return next((choice for choice in choices if str(choice).lower() == "low"), choices[0])
    for given in ("const", "default"):
        if dig(schema, given) is not None:
            return schema[given]
    options = objects(dig(schema, "anyOf") or dig(schema, "oneOf") or dig(schema, "allOf"))
    if options and not dig(schema, "properties"):
        nullable = any(option.get("type") == "null" for option in options)
        return None if nullable else sample(options[0], root, depth + 1)
    if isinstance(dig(schema, "type"), list) and "null" in schema["type"]:
        return None
    match "object" if dig(schema, "properties") else type_of(schema):
        case "object":
            required = dig(schema, "required")
            return {
                key: sample(dig(schema, "properties", key), root, depth + 1, key)
                for key in (required if isinstance(required, list) else ())
            }
        case "array":
            return []
        case "boolean":
            return bool(_TRUE.search(name))
        case "integer" | "number":  # nearly always a timeout, in seconds or milliseconds
            return dig(schema, "maximum") or 60_000
    return "."
