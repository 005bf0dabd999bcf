"""A secret of a target file is in no output."""

import json
import lzma
import string
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pytest
from drilling import cells, wrapped_fake
from hypothesis import assume, given
from hypothesis import strategies as st

from capdrill.core.observation import Observation
from capdrill.core.secrets import PIECE, Secrets
from capdrill.runner.outcome import WOULD_LEAK, Scrubber
from capdrill.targets.shipped import BUILT_IN

SECRET = "madeUpQZxwTokenLmnPq"

# Each gives the keys of a target file that has a secret in one kind of place.
PLACES = [
    lambda it: {"env": {"ACME_API_TOKEN": it}},
    lambda it: {"env": {"TOKEN": "${mine}"}, "vars": {"mine": it}},
    lambda it: {"env": {"DB": f"postgres://me:{quote(it, safe='')}@db.test/a"}},
    lambda it: {"env": {"URL": f"https://acme.test/?a=1&access_token={quote(it, safe='')}&b=2"}},
    lambda it: {"files": {"c.json": {"headers": {"Authorization": f"Token {it}"}}}},
    lambda it: {"files": {".env": f"A=1\nMYSQL_PWD='{it}'\n"}},
    lambda it: {"workspace": {"login.sh": f"login --password '{it}'"}},
    lambda it: {"acp": {"command": ["agent", "--api-key", it]}},
    lambda it: {"acp": {"command": ["agent", "-H", f"X-Api-Key: '{it}'"]}},
    lambda it: {"setup": [["login", "--secret", it]]},
    lambda it: {"profiles": {"team": {"env": {"PGPASSWORD": it}}}},
]
# Each is a way in which an agent may repeat it.
COPIES = [
    str,
    json.dumps,
    repr,
    lambda it: json.dumps(json.dumps(it)),
    lambda it: quote(it, safe=""),
    lambda it: b64encode(f"someone:{it}".encode()).decode()[12:-4],
    lambda it: it[:-2] + "…",
    lambda it: it[2:],
    lambda it: it[1:-1],
]
SECRETS = st.text(string.ascii_letters + string.digits + '+/=@#!"\\é', min_size=14, max_size=40)


def target_file(folder, **keys):
    path = Path(folder, "agent.yaml")
    path.write_text(json.dumps({"id": "own", "acp": {"command": ["agent"]}} | keys))
    return str(path)


def pieces(text):
    return {text[at : at + PIECE] for at in range(len(text) - PIECE + 1)}


@given(SECRETS, st.sampled_from(PLACES))
def test_no_copy_of_a_secret_is_left_wherever_the_file_has_it(secret, place):
    assume("dummy" not in secret.lower())
    with TemporaryDirectory() as folder:
        scrub = Scrubber(target_file(folder, **place(secret)))
    for copy in (each(secret) for each in COPIES):
        left = scrub.text(f"401 for {copy}, sorry")
        assert not pieces(copy) & pieces(left)
        assert left.startswith("401 for ")
        assert left.endswith(", sorry")


@pytest.mark.parametrize(
    "configuration",
    [
        {"env": {"SECRET_KEY_BASE": SECRET}},
        {"files": {"c.json": {"secrets": {"github": SECRET}}}},
        {"env": {"REPO": f"https://{SECRET}@git.test/a"}},
        {"files": {"id": f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----"}},
        {"env": {"LICENCE": f"acme-{SECRET}7"}},
    ],
)
def test_a_secret_is_also_known_by_its_form(configuration):
    assert Secrets(configuration).remove(f"a {SECRET} b") == "a [key] b"


def test_settings_are_not_secrets():
    env = {"MAX_TOKENS": "100000", "TOKEN_URL": "https://acme.test/a", "API_KEY": "dummy"}
    env |= {"MODEL": "claude-sonnet-4-5-20250929", "sha256": "0a" * 32, "MODE": "bypassPermissions"}
    text = " ".join(env.values())
    assert Secrets({"env": env}).remove(text) == text


@pytest.mark.parametrize("base", ["codex", "claude-code"])
def test_extending_a_built_in_target_hides_nothing(base, tmp_path):
    text = (BUILT_IN / f"{base}.yaml").read_text() + " version"
    assert Scrubber(target_file(tmp_path, extends=base)).text(text) == text


def test_a_file_that_is_mounted_by_name_is_read_for_secrets(tmp_path):
    (tmp_path / ".env").write_text(f"API_KEY={SECRET}\n")
    assert Scrubber(target_file(tmp_path, mounts=[".env"])).text(SECRET) == "[key]"


def test_a_value_is_whole_or_unknown(tmp_path):
    scrub = Scrubber(target_file(tmp_path, env={"AUTH": "default", "TOKEN": SECRET}))
    plain = Observation("initial_mode", "default")
    leaking = Observation("auto_run", {"default": {f"login {SECRET}": "ran"}})
    assert scrub.value(plain, has_users_commands=False) == plain
    assert scrub.value(leaking, has_users_commands=True) == Observation(
        "auto_run", None, WOULD_LEAK
    )


@pytest.mark.sandbox
def test_a_whole_run_shows_it_nowhere(capdrill, tmp_path):
    complaint = f'echo "{"x" * 380} 401 for $ACME_API_TOKEN" >&2; exit 1'
    file = wrapped_fake(tmp_path / "agent", before=complaint, env={"ACME_API_TOKEN": SECRET})
    out = tmp_path / "results"
    done = [
        capdrill("run", file, "--row", "images", "-n", 1, "--out", out / "run"),
        capdrill("merge", out / "run", "--proofs", "--out", out / "proofs"),
    ]
    texts = [each.stdout + each.stderr for each in done]
    for path in filter(Path.is_file, out.rglob("*")):
        unpack = lzma.decompress if path.suffix == ".xz" else bytes
        texts.append(unpack(path.read_bytes()).decode())
    assert "401 for [key]" in cells(out / "run")["images"]["reason"]
    assert not pieces(SECRET) & pieces("\n".join(texts))
