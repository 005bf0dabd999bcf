"""Claims, from the files that people keep them in and from an agent's own handshake."""

from capdrill.inputs.claims.files import read_claims
from capdrill.inputs.claims.handshake import handshake_claims

__all__ = ["handshake_claims", "read_claims"]
