"""A row asks no more of an agent than it needs."""

import pytest
from drilling import cells, values, wrapped_fake

pytestmark = pytest.mark.sandbox


@pytest.mark.wide
def test_a_cli_that_cannot_resume_gets_the_rows_that_need_no_history(capdrill, tmp_path):
    target = tmp_path / "once.yaml"
    target.write_text("extends: fake:honest\nid: once\ncli: {resume: }\n")
    rows = "interrupt,images,provider_error,compaction"
    capdrill("run", f"{target}/cli", "--row", rows, "--out", tmp_path / "out")
    found = {"interrupt": True, "images": True, "provider_error": "reported", "compaction": None}
    assert values(tmp_path / "out") == found
    assert "has no `resume:`" in cells(tmp_path / "out")["compaction"]["reason"]


def test_a_target_files_servers_are_passed_to_every_session(capdrill, tmp_path):
    answer = '{"jsonrpc": "2.0", "id": 2, "result": {"tools": [{"name": "from_the_file"}]}}'
    servers = {"tools": ["sh", "-c", f"cat > /dev/null; echo '{answer}'"]}
    target = wrapped_fake(tmp_path / "agent", mcp_servers=servers)
    capdrill("run", target, "--row", "images", "--out", tmp_path / "out")
    evidence = tmp_path / "out" / cells(tmp_path / "out")["images"]["evidence"]
    history = (evidence / "history.jsonl").read_text().splitlines()
    assert any("model_request" in line and "from_the_file" in line for line in history)
