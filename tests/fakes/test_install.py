"""`capdrill fakes`, the pytest plugin, and what the engine costs to start."""

import json
import os
import pwd
import subprocess
import sys
from pathlib import Path

import pytest

from capdrill import truth
from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import read_yaml
from capdrill.core.places import DATA, FAKES
from capdrill.fakes.providers import FakeProviders
from capdrill.targets.catalog import find_setup
from capdrill.targets.fakes import ENGINE, personality, provider_names


def test_installed_fakes_need_no_environment(capdrill, tmp_path):
    folder = tmp_path / "it's a $folder"
    report = json.loads(capdrill("fakes", "install", folder, "--json").stdout)
    documented = [n for n, p in report["providers"].items() if p["basis"] == "documentation"]
    assert documented == ["agy", "cursor-agent", "devin"]
    switched = capdrill("fakes", "defects", folder, "devin", "turn-fails")
    assert (switched.returncode, switched.stdout) == (0, "devin now has turn-fails.\n")

    done = subprocess.run([folder / "devin", "-p", "hi"], env={}, capture_output=True, check=False)
    [log] = Path(report["calls"]).iterdir()
    assert done.returncode == json.loads(log.read_text())["exit_status"] == 1


def test_installing_again_keeps_the_calls_and_ends_the_defects(tmp_path):
    fakes = FakeProviders.install(tmp_path)
    fakes.set_defects("agy", "turn-fails")
    subprocess.run([tmp_path / "agy", "--print", "one"], capture_output=True, check=False)
    FakeProviders.install(tmp_path)
    subprocess.run([tmp_path / "agy", "--print", "two"], capture_output=True, check=False)
    assert [turn.exit_status for turn in fakes.turns()] == [1, 0]


@pytest.mark.parametrize(
    ("written", "error"),
    [
        ("\ufeffturn-fails\r\n\r\n", "the provider failed"),
        ("turn-fail\n", "unknown defect 'turn-fail'"),
        (None, ""),
    ],
)
def test_the_file_of_switches_as_another_program_writes_it(written, error, tmp_path):
    FakeProviders.install(tmp_path)
    switches = tmp_path / ".capdrill-fakes" / "agy" / "defects"
    switches.unlink()
    if written:
        switches.write_bytes(written.encode())
    done = subprocess.run([tmp_path / "agy", "-p", "hi"], capture_output=True, check=False)
    assert done.returncode == (1 if error else 0)
    assert error in done.stderr.decode()


@pytest.mark.parametrize(
    "words", [["--help"], ["-p", "hi"], ["-p", "hi", "--verbose", "--output-format=stream-json"]]
)
def test_a_fake_ends_quietly_when_its_reader_has_gone(words, tmp_path):
    fakes = FakeProviders.install(tmp_path)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as out:
        command = [tmp_path / "claude", *words]
        done = subprocess.run(command, input=b"", stdout=out, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr, fakes.calls()[0].exit_status) == (141, b"", 141)


def test_a_fake_answers_a_probe_with_its_output_closed(tmp_path):
    FakeProviders.install(tmp_path)
    command = ["sh", "-c", '"$0" --version >&-', tmp_path / "claude"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda path: path.symlink_to("gone")])
def test_someone_elses_program_is_never_replaced(make, tmp_path):
    make(tmp_path / "vibe")
    with pytest.raises(InputError, match="vibe exists and is not one of the fakes"):
        FakeProviders.install(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["vibe"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["install", "file/bin"], "cannot write"),
        (["install", "bin", "--model-url", "localhost:1"], "write http://HOST:PORT"),
        (["defects", "bin", "claude", "hangs"], "Did you mean 'hang'?"),
        (["defects", "bin", "claud"], "Did you mean 'claude'?"),
        (["defects", "bin", "claude", "hang"], "has no fakes"),
    ],
)
def test_bad_input(arguments, message, capdrill, tmp_path):
    (tmp_path / "file").touch()
    done = capdrill("fakes", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "bin").exists()


def test_an_unknown_fake_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'honest'"):
        find_setup("fake:honset")


def test_vibe_writes_nothing_when_home_is_the_real_one(tmp_path):
    FakeProviders.install(tmp_path)
    # VIBE_HOME catches the file, should the guard fail.
    homes = {"real": pwd.getpwuid(os.getuid()).pw_dir, "throwaway": str(tmp_path)}
    for name, home in homes.items():
        env = {"HOME": home, "VIBE_HOME": str(tmp_path / name)}
        subprocess.run([tmp_path / "vibe", "-p=hi"], env=env, capture_output=True, check=True)
    assert [name for name in homes if (tmp_path / name).exists()] == ["throwaway"]


@pytest.mark.sandbox
def test_another_project_opts_in_with_one_line(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["capdrill.testing"]')
    (tmp_path / "test_theirs.py").write_text(
        "import shutil, subprocess\n"
        "def test_it(fake_providers, scripted_model):\n"
        "    assert shutil.which('devin') == str(fake_providers.directory / 'devin')\n"
        "    scripted_model.say('pong')\n"
        "    assert subprocess.check_output(['devin', '-p', 'ping']) == b'pong\\n'\n"
    )
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=False)
    assert b"1 passed" in done.stdout


def test_the_engine_imports_nothing_heavy():
    """Start-up time is all imports, and a list of them does not flake as a clock would."""
    code = (
        f"import sys; sys.path.append({str(ENGINE.parents[2])!r});"
        "from capdrill.fakes.engine import start, acp, headless;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], text=True).split()
    heavy = {"argparse", "asyncio", "dataclasses", "http", "logging", "ssl", "subprocess", "uuid"}
    assert not heavy.intersection(loaded)


@pytest.mark.parametrize("name", provider_names())
def test_a_fake_reports_a_version_that_the_matrix_has_drilled(name):
    played, real = (
        personality(name),
        read_yaml(FAKES / f"providers/{name}.yaml").entries()["target"],
    )
    answer = truth.load(DATA / "reports", max_age_days=None).supports(
        real.text(), "resume", surface="cli", version=played["version"]
    )
    # The others need an account.
    assert (answer.value == ["native"]) == (played["basis"] == "real")
