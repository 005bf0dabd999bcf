"""For `pytest conformance/gateway --gateway "node dist/index.js"`."""

from capdrill.gateway.plugin import (
    pytest_addoption,
    pytest_collection_modifyitems,
    pytest_pycollect_makeitem,
)

__all__ = ["pytest_addoption", "pytest_collection_modifyitems", "pytest_pycollect_makeitem"]
