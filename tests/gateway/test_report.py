"""From findings to a decision, and to reports that are safe to publish."""

from dataclasses import replace
from datetime import date

import pytest

from capdrill.core.errors import Exit, InputError
from capdrill.gateway import views
from capdrill.gateway.calls import Child, GatewayCall
from capdrill.gateway.findings import CheckVerdict, Finding
from capdrill.gateway.report import Report, Result, published, read_policy, report_json
from capdrill.gateway.run import require_room, write_report
from capdrill.reports.cases import CaseOutcome

HOLDS, VIOLATED, UNKNOWN = (
    Finding("a case", "grok", "sync", verdict, "because")
    for verdict in (CheckVerdict.HOLDS, CheckVerdict.VIOLATED, CheckVerdict.UNKNOWN)
)
POLICY = "waivers:\n  - {{check: {}, versions: '{}', expires: {}, reason: known}}\n"


def report(*findings):
    result = Result("every-turn", "A rule.", findings)
    return Report("gw", "3.1.0-rc.8", date(2027, 1, 1), 0, {"grok": "fake"}, (result,))


def waivers(tmp_path, check="every-turn", versions="3.1.0-rc.8", expires="2027-01-01"):
    (tmp_path / "policy.yaml").write_text(POLICY.format(check, versions, expires))
    return read_policy(tmp_path / "policy.yaml", ["every-turn"])


@pytest.mark.parametrize(
    ("findings", "plain", "waived"),
    [
        ([HOLDS], Exit.OK, Exit.OK),
        ([HOLDS, VIOLATED], Exit.BROKEN, Exit.OK),
        ([UNKNOWN, VIOLATED], Exit.BROKEN, Exit.UNKNOWN),
        ([HOLDS, UNKNOWN], Exit.UNKNOWN, Exit.UNKNOWN),
        ([], Exit.UNKNOWN, Exit.UNKNOWN),
    ],
)
def test_the_exit_code_without_and_with_a_waiver(tmp_path, findings, plain, waived):
    assert report(*findings).exit is plain
    assert report(*findings).with_waivers(waivers(tmp_path)).exit is waived


def test_a_waiver_is_for_its_versions_and_runs_out(tmp_path):
    other = report(VIOLATED).with_waivers(waivers(tmp_path, versions="<3"))
    assert (other.exit, len(report_json(other)["unused_waivers"])) == (Exit.BROKEN, 1)
    expired = report(HOLDS).with_waivers(waivers(tmp_path, expires="2026-12-31"))
    assert expired.exit is Exit.BROKEN
    assert [case.outcome for case in views.reporter_cases(expired)][-1] is CaseOutcome.FAILED


def test_a_waiver_for_no_check_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"policy.yaml:2.*Did you mean 'every-turn'"):
        waivers(tmp_path, check="every-trun")


def test_a_published_story_has_no_path_key_or_random_word():
    a, b = "0cc52e1f-f241-4914-819b-b124af0ff4a0", "904aa924-5bf1-4f8d-84cf-f4089765c005"
    child = Child(("grok", "--resume", b), "/drill/work/57", history=("ask-0123456789",))
    said = "at /home/zoë/gw/dist/a.js, postgresql://me:secret@db/x"
    story = (GatewayCall("grok_request", {"sessionId": a}, True, said, {}, (child,)),)
    finding = replace(VIOLATED, reason=f"{b} is not {a}", steps=story)
    clean = published(finding, [("/home/zoë/gw", "[gw]")])
    one, two = (f"00000000-0000-4000-8000-00000000000{number}" for number in (1, 2))
    assert clean.reason == f"{two} is not {one}"
    assert clean.steps[0].text == "at [gw]/dist/a.js, postgresql://[key]@db/x"
    assert clean.steps[0].child == Child(("grok", "--resume", two), "/drill/work/1", (), ("ask-1",))


def test_a_gateways_words_stay_text():
    words = "<img src=x> [a](b) \x1b[31m"
    hostile = replace(report(replace(VIOLATED, reason=words, steps=(words,))), name=words)
    assert "<img" not in views.html(hostile)
    assert "found: \\<img src=x\\> \\[a\\](b)" in views.markdown(hostile)
    assert "\x1b" not in "".join(views.summary(hostile).text()) + views.markdown(hostile)


@pytest.mark.parametrize("ending", ["html", "json", "md", "xml"])
def test_only_an_earlier_report_is_replaced(ending, tmp_path):
    write_report(report(HOLDS), tmp_path, allure=False)
    require_room(tmp_path)
    (tmp_path / f"gateway.{ending}").write_text('{"port": 80}')
    with pytest.raises(InputError, match=f"gateway.{ending}.*left as it is"):
        require_room(tmp_path)
