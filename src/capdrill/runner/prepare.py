# MOVED
# ruff: noqa
from capdrill.runner.subjects import locate, subject_for, with_exact_version

__all__ = ["locate", "subject_for", "with_exact_version"]
