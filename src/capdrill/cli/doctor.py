"""capdrill doctor"""

import platform
import sys

from capdrill import __version__
from capdrill.cli.options import JsonFlag
from capdrill.core.files.writing import json_text
from capdrill.reports.terminal import echo, wrap
from capdrill.runner.doctor import examine
from capdrill.runner.workers import default_workers
from capdrill.sandbox.isolation import default_level, remedy
from capdrill.sandbox.machine import cores, memory


def command(as_json: JsonFlag = False) -> None:
    """Show what this machine offers: isolation, runtimes and the cache. Starts no agent."""
    checks = examine()
    machine = {
        "capdrill": __version__,
        "platform": f"{sys.platform}-{platform.machine()}",
        "cores": cores(),
        "memory_gib": round(memory() / 2**30, 1),
        "workers": default_workers(),
        "isolation": default_level(),
    }
    if as_json:
        found = {check.name: {"ok": check.ok, "detail": check.detail} for check in checks}
        print(json_text({"format_version": 1, **machine, "checks": found}), end="")
        return
    lines = ["capdrill {capdrill} on {platform}, {cores} cores, {memory_gib} GiB".format(**machine)]
    for check in checks:
        lines += wrap(check.detail, f"  {check.name:<11}{'yes' if check.ok else 'no':<5}")
    if machine["isolation"]:
        lines.append(
            "A run will use {isolation} isolation and {workers} workers.".format(**machine)
        )
    else:
        lines.append(f"A run will not start, for lack of isolation. {remedy()}")
    echo(lines)
