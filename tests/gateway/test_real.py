"""A real CLI behind a gateway: the model's request shows which conversation was used."""

import json

import pytest


@pytest.mark.wide
def test_the_model_is_sent_the_wrong_conversation(capdrill, reference, tmp_path):
    options = ["--real", "claude-code", "--provider", "claude", "--check", "named-conversation"]
    gateway = reference("continues-the-active-id")
    done = capdrill("gateway", *options, "--json", "--", *gateway, cwd=tmp_path)
    assert done.returncode == 1, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["providers"]["claude"].startswith("the real claude-code ")
    for finding in report["checks"]["named-conversation"]["findings"]:
        a, _, again = finding["steps"]
        assert again["arguments"]["sessionId"] == a["children"][0]["conversation"]
        sent = " ".join(again["children"][0]["model_request"])
        assert ("ask-1" in sent, "ask-2" in sent, "ask-3" in sent) == (False, True, True)
