# MOVED
# ruff: noqa
from capdrill.claims.claim import HANDSHAKE as HANDSHAKE
from capdrill.claims.claim import Claim as Claim
from capdrill.claims.claim import ClaimSheet as ClaimSheet
from capdrill.claims.claim import Remedy as Remedy
from capdrill.claims.claim import UnreadClaim as Unread

__all__ = ["HANDSHAKE", "Claim", "ClaimSheet", "Remedy", "Unread"]
