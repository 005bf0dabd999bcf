# MOVED
# ruff: noqa
from capdrill.matrix.merge import merge_folders as merge_folders

__all__ = ["merge_folders"]
