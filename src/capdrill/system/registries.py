"""npm and PyPI, through their own clients, so that the user's mirrors and proxies apply."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from capdrill.core.untrusted import one_line
from capdrill.system import runtimes
from capdrill.system.cache import InstallFailed, cache_dir
from capdrill.system.machine import die_with_parent
from capdrill.targets.spec import Install

CLIENT_SECONDS = 900


class NotPublished(InstallFailed):
    """The registry answered, and does not have it."""


def published_versions(install: Install) -> list[str]:
    """The main package's versions, oldest first."""
    name = install.main.name
    if install.registry == "npm":
        versions = json.loads(npm("view", name, "versions", "--json") or "[]")
        return [versions] if isinstance(versions, str) else versions
    command = [sys.executable, "-m", "pip", "index", "versions", "--ignore-requires-python"]
    listed = _client([*command, "--pre", "--retries", "1", name.partition("[")[0]], {})
    return listed.partition("Available versions: ")[2].splitlines()[0].split(", ")[::-1]


def exact_version(install: Install) -> str:
    """The version that a number or a tag such as `latest` stands for."""
    name, wanted = install.main.name, install.main.version
    if install.registry == "npm" and not wanted[0].isdigit():
        tags = json.loads(npm("view", name, "dist-tags", "--json") or "{}")
        wanted = tags.get(wanted, wanted)
    versions = published_versions(install)
    releases = [version for version in versions if re.fullmatch(r"[\d.]+", version)] or versions
    if wanted == "latest" and releases:
        return releases[-1]
    if wanted not in versions:
        newest = ", ".join(releases[-3:])
        raise NotPublished(f"{name} has no version {wanted}. The newest are {newest}")
    return wanted


def npm(*arguments: str, cwd: Path | None = None, node: Path | None = None) -> str:
    folder = (node or runtimes.node()).parent
    env = {
        "PATH": f"{folder}:{os.environ.get('PATH', '')}",
        "npm_config_cache": str(cache_dir() / "downloads/npm"),
        "npm_config_update_notifier": "false",
        # npm's own defaults take over a minute to admit that a registry is down.
        "npm_config_fetch_retry_mintimeout": "500",
        "npm_config_fetch_retry_maxtimeout": "2000",
    }
    return _client([str(folder / "npm"), *arguments], env, cwd or cache_dir())


def uv(*arguments: str) -> str:
    env = {"UV_CACHE_DIR": str(cache_dir() / "downloads/uv"), "UV_PYTHON_DOWNLOADS": "never"}
    if "PIP_INDEX_URL" in os.environ and "UV_DEFAULT_INDEX" not in os.environ:
        env["UV_DEFAULT_INDEX"] = os.environ["PIP_INDEX_URL"]
    return _client([sys.executable, "-m", "uv", *arguments], env, cache_dir())


def _client(command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **env},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=CLIENT_SECONDS,
            check=False,
            preexec_fn=die_with_parent,
        )
    except subprocess.TimeoutExpired:
        raise InstallFailed(f"the registry did not finish in {CLIENT_SECONDS} s") from None
    except OSError as error:
        raise InstallFailed(f"cannot run {Path(command[0]).name}: {error.strerror}") from None
    if done.returncode == 0:
        return done.stdout
    lines = [line.removeprefix("npm error").strip() for line in done.stderr.splitlines()]
    said = " ".join(
        line for line in lines if not re.match(r"npm warn|WARNING|A complete log", line)
    )
    # A registry's address is the user's own business, and would make the reason vary.
    cause = one_line(re.sub(r"https?://\S+", "the registry", said), 300)
    offline = re.search(r"Retrying|ECONN|ENOTFOUND|EAI_AGAIN|[Cc]onnect", done.stderr)
    missing = re.search(r"E404|ETARGET|No matching distribution|no version of|not found in", said)
    raise NotPublished(cause) if missing and not offline else InstallFailed(cause)
