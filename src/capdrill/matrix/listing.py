# MOVED
# ruff: noqa
from capdrill.matrix.store_lists import RegistryListing as Listing

__all__ = ["Listing"]
