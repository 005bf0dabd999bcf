"""It gives the client session ids of its own, and is otherwise honest."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"vendor_id": "not_offered"}


class OwnIds(Relay):
    def to_client(self, message):
        super().to_client(with_ids_reversed(message))

    def to_agent(self, message):
        super().to_agent(with_ids_reversed(message))


def with_ids_reversed(data):
    if isinstance(data, list):
        return [with_ids_reversed(each) for each in data]
    if not isinstance(data, dict):
        return data
    return {
        key: value[::-1] if key == "sessionId" else with_ids_reversed(value)
        for key, value in data.items()
    }
