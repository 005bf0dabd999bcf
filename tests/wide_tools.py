"""Prints a PATH for the wide tests: actionlint from conda-forge, and Debian's PostgreSQL."""

from pathlib import Path

from capdrill.sandbox.runtimes import from_conda

if __name__ == "__main__":
    folders = [from_conda("actionlint") / "bin", *Path("/usr/lib/postgresql").glob("*/bin")]
    print(":".join(map(str, folders)))
