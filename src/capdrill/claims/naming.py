# MOVED
# ruff: noqa
from capdrill.claims.names import Naming as Naming
from capdrill.claims.names import agent_key as agent_key
from capdrill.claims.names import cell_key as cell_key
from capdrill.claims.names import column_key as column_key

__all__ = ["Naming", "agent_key", "cell_key", "column_key"]
