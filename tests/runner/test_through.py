"""A user's own gateway file, from the contract to the matrix."""

import json

import pytest
from drilling import contents, entries

pytestmark = pytest.mark.sandbox

SECRET = "sk-gateway-0123456789abcdef0123"


def gateway(folder, script, **fields):
    """A gateway that is a shell script."""
    (folder / "gw.sh").write_text(script)
    said = {"id": "mine", "behind": "acp", "acp": {"command": ["sh", "gw.sh"]}}
    said["env"] = {"AGENT": "${agent.command}", "MY_API_KEY": SECRET}
    (folder / "gw.yaml").write_text(json.dumps(said | fields))
    return folder / "gw.yaml"


def through_entry(capdrill, tmp_path, file, rows):
    options = ["--row", rows, "-n", 1, "--out", tmp_path / "out"]
    done = capdrill("run", "fake:honest", "--through", file, *options)
    assert done.returncode in (0, 3), done.stderr
    return next(entry for entry in entries(tmp_path / "out") if "through" in entry)


def test_a_gateway_that_does_not_start_is_unknown_with_its_log_and_no_secret(capdrill, tmp_path):
    file = gateway(tmp_path, 'echo "no licence for $MY_API_KEY" >&2; exit 9')
    cell = through_entry(capdrill, tmp_path, file, "images")["cells"]["images"]
    assert cell["value"] is None
    assert cell["reason"].startswith("the gateway did not start")
    assert "the gateway exited with 9; its stderr ends: no licence for" in cell["reason"]
    assert not any(SECRET.encode() in text for text in contents(tmp_path / "out").values())


def test_a_gateway_that_starts_an_engine_of_its_own_is_not_compared(capdrill, tmp_path):
    own = "import json, os, sys; it = json.load(open(sys.argv[1]))['command']; os.execv(it[0], it)"
    file = gateway(tmp_path, f'exec python3 -c "{own}" "${{AGENT%/bin/*}}/tap.json"')
    cell = through_entry(capdrill, tmp_path, file, "images")["cells"]["images"]
    assert cell["value"] is None
    assert "another engine" in cell["reason"]


def test_a_gateway_that_offers_none_of_the_rows_still_has_a_result(capdrill, tmp_path):
    entry = through_entry(capdrill, tmp_path, gateway(tmp_path, "", lacks=["images"]), "images")
    assert entry["cells"] == {}
    assert list(entry["not_offered"]) == ["images"]


def test_doctor_names_the_part_of_the_contract_that_is_not_met(capdrill, tmp_path):
    file = gateway(tmp_path, 'echo "Listening"; exec "$AGENT"')
    done = capdrill("doctor", "--through", file, "--json")
    unmet = [clause for clause in json.loads(done.stdout)["clauses"] if clause["fault"]]
    assert unmet == [{"demand": "Its stdout has only JSON-RPC", "fault": "it printed: Listening"}]
    assert done.returncode == 1


@pytest.mark.wide
def test_a_dropped_mode_is_a_loss_where_only_the_tools_are_drilled(capdrill, tmp_path):
    through = ("--through", "fake:keeps-mode-to-itself")
    capdrill("run", "fake:honest", *through, "--row", "auto_run.tools", "--out", tmp_path)
    cells = json.loads(capdrill("diff", tmp_path, *through, "--json").stdout)["cells"]
    assert {cell["row"]: cell["verdict"] for cell in cells} == {
        "auto_run.tools": "lost",
        "initial_mode": "same",
    }
