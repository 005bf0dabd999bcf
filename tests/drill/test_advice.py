import pytest

from capdrill.drill.diagnosis import with_advice
from capdrill.install.agents import Installed


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPDRILL_CACHE", str(tmp_path))
    files = {
        "lib/python3.12/site-packages/agent_client_protocol-0.9.1.dist-info/RECORD": "acp/a.py,,",
        "node_modules/@acme/sdk/package.json": '{"version": "4.0.0"}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    return Installed("1.0", folder=tmp_path)


@pytest.mark.parametrize(
    ("seen", "advice"),
    [
        (
            "ImportError: cannot import name 'Login' from 'acp.schema'",
            "agent-client-protocol 0.9.1 failed: pin",
        ),
        ("No module named 'acp.old'", "agent-client-protocol 0.9.1 failed: pin"),
        ("The requested module '@acme/sdk/x' does not provide", "@acme/sdk 4.0.0 failed: pin"),
        ("Cannot find package '@acme/sdk' imported from /gw/shim.mjs", "pass ${install} in"),
        ("ModuleNotFoundError: No module named 'yaml'", "yaml failed: add the package"),
        ("Cannot find module '@acme/cli-linux-x64/bin'", "@acme/cli-linux-x64, is missing"),
        (
            'failed to install the right version. Try "acme-linux-arm64"',
            "acme-linux-arm64, is missing",
        ),
        ("Authentication required", "dummy key"),
        ("Segmentation fault", "The usual"),
    ],
)
def test_advice_fits_what_was_seen(installed, seen, advice):
    assert advice in with_advice(seen, installed, "The usual")
