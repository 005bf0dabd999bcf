"""An agent gets the code of a user's folder, and none of its secrets."""

import pytest

from capdrill.core.errors import InputError
from capdrill.install.agents import run_isolated
from capdrill.sandbox import view
from capdrill.sandbox.isolation import choose
from capdrill.sandbox.sandbox import Sandbox
from capdrill.targets.catalog import find_setup
from capdrill.targets.local import find_local

KEY = "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cCBmb3IgYSB0ZXN0\n"
SECRETS = dict.fromkeys(
    [
        *(".env", ".env.local", "web/.env", "prod.env", ".npmrc", ".git/config", ".aws/config"),
        *("id_ed25519", "tls/server.key", "server.pem", "credentials.json", "secrets.yaml"),
        *("secrets/db.txt", "openai_api_key.txt", "infra/terraform.tfstate.backup"),
    ],
    "made up",
) | {"deploy": KEY, "project-4f2a.json": repr(KEY), "both.pem": f"BEGIN CERTIFICATE\n{KEY}"}
NEEDED = dict.fromkeys(
    [
        *("helper.py", "secrets.py", "keys/index.js", "keys/package.json", "prompts/system.md"),
        *("config.json", "keybindings.json", "node_modules/a/.env", "node_modules/.bin/a"),
        *(".venv/pyvenv.cfg", ".venv/lib/a/test.key", ".pnp.cjs"),
    ],
    "needed",
) | {"cacert.pem": "BEGIN CERTIFICATE", "bundle.js": KEY, "model.bin": "x" * (5 * 2**20)}


@pytest.fixture
def project(tmp_path):
    for name, text in (SECRETS | NEEDED | {"agent.sh": ""}).items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"


def readable(target, names, text="", script="agent.sh"):
    """Which of the files, named from the target file's folder, its agent finds content in."""
    target.write_text(f"id: a\nacp: {{command: [sh, {script}]}}\n{text}")
    each = 'for name; do if [ -s "$name" ]; then echo "$name"; fi; done'
    with Sandbox(choose(), find_local(find_setup(str(target))).mounts) as sandbox:
        argv = ["sh", "-c", each, "sh", *names]
        return set(run_isolated(sandbox, argv, (), str(target.parent), 20)[1].split())


@pytest.mark.sandbox
@pytest.mark.parametrize("text", ["", "mounts: [.]"])
def test_secrets_are_hidden_and_the_rest_is_shown(project, text):
    (project / "settings").symlink_to(".env")
    assert readable(project / "t.yaml", [*SECRETS, *NEEDED, "settings"], text) == set(NEEDED)


@pytest.mark.sandbox
def test_what_is_mounted_by_name_is_shown(project):
    (project / ".env.test").symlink_to(".env.local")
    text = "mounts: [.env.test, tls/server.key, secrets, .aws]"
    shown = {".env.test", ".env.local", "tls/server.key", "secrets/db.txt", ".aws/config"}
    assert readable(project / "t.yaml", [*SECRETS, ".env.test"], text) == shown


@pytest.mark.sandbox
def test_a_file_that_the_command_names_is_shown(project):
    assert readable(project / "t.yaml", SECRETS, script="agent.sh, prod.env") == {"prod.env"}


@pytest.mark.sandbox
def test_a_script_may_be_above_its_target_file(project):
    (project / ".ci").mkdir()
    names = ["../helper.py", "../.env"]
    assert readable(project / ".ci/t.yaml", names, script="../agent.sh") == {"../helper.py"}


def test_nothing_is_written_through_a_copied_link(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project / "link").symlink_to(tmp_path / "outside")
    (copies := tmp_path / "scratch/copies").mkdir(parents=True)
    view.show([project], copies, mount_points=[project / "link/new"])
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_folder_past_the_limit_is_refused(project, tmp_path, monkeypatch):
    monkeypatch.setattr(view, "MOST_FILES", 5)
    with pytest.raises(InputError, match="too large to show an agent: over 5 files"):
        view.show([project], tmp_path / "scratch/copies")
