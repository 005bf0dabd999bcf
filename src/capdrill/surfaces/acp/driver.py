# MOVED
# ruff: noqa
from capdrill.surfaces.acp import AcpDriver as AcpDriver
