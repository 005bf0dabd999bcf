"""An id made by the gateway never goes out as a native handle."""

import uuid

from capdrill.gateway import judges
from capdrill.gateway.cases import case


@case()
def test_the_id_of_a_created_record(trial):
    _try(trial, trial.create_record(active=False))


@case()
def test_an_id_that_starts_with_gw(trial):
    _try(trial, f"gw-{uuid.uuid4()}")


def _try(trial, gateway_id):
    call = trial.request(sessionId=gateway_id)
    judges.keeps_id(call, trial.provider, gateway_id)
    if not call.children:
        judges.worked(trial.fresh())
