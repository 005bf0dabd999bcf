"""It never shows an id that its CLI resumes."""

import json

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"vendor_id": [], "resume": ["load", "resume"]}

# It is its own inverse, so it serves on the way in and on the way out.
_DISGUISE = str.maketrans("0123456789abcdef", "fedcba9876543210")


class IdHidden(AcpAgent):
    def handle(self, message):
        super().handle(_disguised(message))

    def send(self, message):
        super().send(_disguised(message))


def _disguised(message):
    def disguise(fields):
        if isinstance(fields.get("sessionId"), str):
            fields["sessionId"] = fields["sessionId"].translate(_DISGUISE)
        return fields

    return json.loads(json.dumps(message), object_hook=disguise)
