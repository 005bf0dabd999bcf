"""The real agentspecs package, installed once and without its heavy dependencies."""

import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

VERSION = "0.0.124"
CACHE = Path(__file__).parent.parent / ".pytest_cache" / f"agentspecs-{VERSION}"


def harness_folder():
    """The folder of harness specs, with harness.schema.json. Copy it before changing it."""
    CACHE.parent.mkdir(exist_ok=True)
    with FileLock(f"{CACHE}.lock"):
        if not (CACHE / "complete").exists():
            options = ["--quiet", "--no-deps", "--python", sys.executable, "--target", CACHE]
            install = [find_uv_bin(), "pip", "install", *options, f"agentspecs=={VERSION}"]
            subprocess.run(install, check=True)
            (CACHE / "complete").touch()
    return CACHE / "agentspecs" / "harnesses"
