"""The durable-job rule on a real PostgreSQL, which is reached through the bridge."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.gateway.bridge import postgres_address, require_postgres


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def postgres():
    """The URL of a server of the test's own. PostgreSQL refuses to run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        port = free_port()
        run = {"user": user, "cwd": folder, "env": os.environ | {"LC_ALL": "C"}}
        subprocess.run(["initdb", "-NA", "trust", "-U", "drill", "data"], check=True, **run)
        command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with subprocess.Popen(command, stderr=subprocess.PIPE, **run) as server:
            try:
                assert any(b"ready to accept connections" in line for line in server.stderr)
                yield f"postgresql://drill:hush-hush@127.0.0.1:{port}/postgres"
            finally:
                server.terminate()


@pytest.mark.wide
def test_results_in_postgres_survive(postgres, capdrill, reference, tmp_path):
    # Debian's psql on PATH is a wrapper that needs /etc.
    psql = Path(shutil.which("postgres")).resolve().with_name("psql")
    options = ["--postgres", postgres, "--check", "durable-jobs", "--provider", "grok", "--json"]
    done = capdrill("gateway", *options, "--", *reference(), f"--psql={psql}", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    findings = json.loads(done.stdout)["checks"]["durable-jobs"]["findings"]
    assert {each["case"] for each in findings} == {"sqlite", "postgres", "memory", "none"}
    query = [psql, "-Atd", postgres, "-c", "select count(*) from reference_jobs"]
    assert subprocess.check_output(query, text=True).strip() == "1"
    assert "hush-hush" not in done.stdout + done.stderr


def test_the_address_in_a_url():
    assert postgres_address("postgres://me:p%40ss@[::1]/jobs?sslmode=require") == ("::1", 5432)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "mysql://me:hush@127.0.0.1/a",
        "postgresql://me:hush@127.0.0.1:port/a",
        "postgresql://me:hush@127.0.0.1/a?host=/run",
        "postgresql://me:hush@127.0.0.1:{closed}/a",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="--postgres") as refusal:
        require_postgres(url.format(closed=free_port()))
    assert "hush" not in str(refusal.value)
