"""How an ACP client answers a question that the model puts to the user, by picking one label."""

import json

from capdrill.core.jsondata import Json, dig, objects


def filled_form(schema: Json, label: str) -> dict[str, Json]:
    """The choice that has the label, or else the label as the first free text."""
    properties = dig(schema, "properties")
    fields = properties if isinstance(properties, dict) else {}
    for name, field in fields.items():
        inner = dig(field, "items") or field
        titled = objects(dig(inner, "oneOf") or dig(inner, "anyOf"))
        for choice in (*titled, *({"const": each} for each in dig(inner, "enum") or ())):
            if label in json.dumps(choice):
                return {name: choice.get("const") if inner is field else [choice.get("const")]}
    texts = [name for name, field in fields.items() if dig(field, "type") == "string"]
    return dict.fromkeys(texts[:1], label)


def answer_as_permission(request: Json, label: str) -> dict[str, Json]:
    """Some agents put the question as a request for permission. This is what its answer gains."""
    if not (label and label in json.dumps(request)):
        return {}
    for option in objects(dig(request, "options")):
        if label in json.dumps(option):
            return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
    return {"answers": {"0": label}}
