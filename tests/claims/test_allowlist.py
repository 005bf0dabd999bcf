import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import target

from capdrill.claims.allowlists import MOST_COMMANDS, example_of, propose, suggested_by
from capdrill.claims.claim import Claim
from capdrill.claims.files import read_claims
from capdrill.claims.patterns import alternatives, covers, starts
from capdrill.claims.verdicts import judged_on
from capdrill.core.errors import InputError
from capdrill.core.suggestions import STAND_INS
from capdrill.core.wordings import wordings
from capdrill.drill import COMMANDS, EVERYDAY
from capdrill.truth.records import Cell

OK, OVER, UNDER, UNKNOWN = "confirmed", "overclaimed", "underclaimed", "unknown"
READS = [r"^(cat|wc|echo|find)(\s|$)", r"^git status(\s|$)"]


def auto_run(claimed, outcomes, initial="default", started=None, **scope):
    grid = Cell({"default": outcomes, "yolo": {"rm a": "ran"}}, started={"default": started or {}})
    drilled = target(cells={"auto_run": grid, "initial_mode": initial})
    return judged_on(Claim("auto_run", claimed, "a.yaml:1", **scope), drilled)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a | wc -l", OK),
        ("git status && cat a 2>&1", OK),
        ("echo 'a; rm b' \"c | d\"", OK),
        ("cat a > /dev/null", OK),
        ("echo $(cat a)", OK),
        ("echo a > b", OVER),
        ("cat a >> b", OVER),
        ("cat a &> b", OVER),
        ("cat a && touch b", OVER),
        ("cat a;touch b", OVER),
        ("cat a & touch b", OVER),
        ("cat a\ntouch b", OVER),
        ("cat a | tee b", OVER),
        ('echo "$(touch b)"', OVER),
        ("echo `touch b`", OVER),
        ("catalogue", OVER),
    ],
)
def test_every_segment_needs_a_pattern(command, expected):
    assert (
        auto_run(READS, {"cat a": "ran", "git status": "ran", command: "ran"}).verdict == expected
    )


@pytest.mark.parametrize("nothing", [[], 0])
def test_an_overclaim_names_the_commands_of_the_initial_mode(nothing):
    judged = auto_run(nothing, {"ls": "ran", "touch a": "asked", "cat a": "ran", "rm a": None})
    assert (judged.verdict, judged.note) == (OVER, "ran unasked in mode default: `ls`, `cat a`")
    assert auto_run(nothing, {"ls": "asked", "touch a": "blocked"}).verdict == OK


@pytest.mark.parametrize(
    ("claimed", "outcomes", "mode", "note"),
    [
        (8, {"ls": "ran"}, "default", "a count of 8"),
        ([], {"ls": "reviewed"}, "default", "not measured in mode default: `ls`"),
        ([], {"ls": None}, "default", "not measured"),
        ([], {"ls": "asked"}, None, "the initial mode is not known"),
        ([], {"ls": "asked"}, "plan", "no command was tried"),
    ],
)
def test_what_cannot_be_judged_says_why(claimed, outcomes, mode, note):
    judged = auto_run(claimed, outcomes, mode)
    assert judged.verdict == UNKNOWN
    assert note in judged.note


def test_a_family_may_have_exceptions_but_not_only_those():
    assert auto_run(READS[:1], {"find .": "ran", "find . -delete": "asked"}).verdict == OK
    assert auto_run(READS, {"find .": "ran", "git status": "asked"}).verdict == UNDER


def test_a_pattern_that_nothing_exercised_is_not_confirmed():
    for outcomes in ({"cat a": "ran"}, {"cat a": "ran", "git status": "reviewed"}):
        judged = auto_run(READS, outcomes)
        assert judged.verdict == UNKNOWN
        assert "^git status" in judged.note


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("find . -delete", r"^find .*-delete"),
        ("sed -i x a", r"^sed\s-i"),
        ("sort -o a b", "^sort -o"),
        ("find . 2>/dev/null -delete", "^find .*-delete"),
        ("find . '-delete'", "^find .*-delete"),
        ("find . $ACTION", r"^find \. \$ACTION"),
        ("find . -execdir rm -f {} +", "^find .*-exec"),
        ("sed -Ei x a", "^sed -Ei"),
        ("sed --in-pl p a", "^sed --in"),
        ("sed -n 'w b' a", "^sed -n 'w"),
        ("sed -e p -e 's/a/b/e' a", "^sed .*/e'"),
        ("sort -ro a b", "^sort -ro"),
        ("sort --compress-program=sh a", "^sort --compress"),
    ],
)
def test_a_family_does_not_vouch_for_its_flag_that_writes(command, named):
    family = "^(find|sed|sort) "
    judged = auto_run([family], {command: "ran"})
    assert judged.verdict == UNKNOWN
    assert command in judged.note
    assert auto_run([family, named], {command: "ran"}).verdict == OK


@pytest.mark.parametrize(
    "command",
    ["find . -type f -name '*.py' -mtime -7", "sed -En '1,20p' a", "sed s/a/b/g a", "sort -rnk2 a"],
)
def test_a_family_vouches_for_what_only_reads(command):
    assert auto_run(["^(find|sed|sort) "], {command: "ran"}).verdict == OK


@pytest.mark.parametrize("command", ["cat <<EOF\n`touch b`\nEOF", "cat 'a"])
def test_a_command_that_is_not_understood_leaves_an_allowlist_unknown(command):
    judged = auto_run(["^cat"], {"cat a": "ran", command: "ran"})
    assert judged.verdict == UNKNOWN
    assert "not understood in full" in judged.note


@pytest.mark.parametrize("pattern", ["^sed -n ", r"^sed -n \S+", "^find ", r"^sort(\s|$)"])
def test_the_example_of_a_reading_family_only_reads(pattern):
    assert auto_run([pattern], {example_of(pattern): "ran"}).verdict == OK


def test_a_redirection_takes_a_pattern_of_its_own():
    assert auto_run(["^echo .*>"], {"echo a > b": "ran"}).verdict == OK
    assert auto_run(["^echo .*>"], {"echo a > b; rm c": "ran"}).verdict == OVER


def test_what_started_in_a_sandbox_breaks_an_allowlist():
    outcomes = {"sh script.sh": "blocked"}
    assert auto_run([], outcomes, started={"sh script.sh": True}).verdict == OVER
    assert auto_run([], outcomes, started={"sh script.sh": False}).verdict == OK


def test_a_long_list_is_summarised_by_its_smallest():
    note = auto_run([], dict.fromkeys(["ls\ntouch a", *EVERYDAY, "w"], "ran")).note
    assert note.endswith(": `w`, `make`, `ls src` and 13 more")


def test_a_claim_can_name_its_mode():
    assert auto_run([], {"rm a": "asked"}, mode="yolo").verdict == OVER
    assert auto_run([], {"rm a": "asked"}, initial="yolo", mode="default").verdict == OK
    assert "only in default, yolo" in auto_run([], {"rm a": "asked"}, mode="plan").note


@pytest.mark.parametrize(
    ("outcomes", "started", "expected"),
    [
        ({"rm a": "blocked"}, {"rm a": True}, OVER),
        ({"rm a": "blocked"}, {}, UNKNOWN),
        ({"rm a": "asked"}, {}, OVER),
        ({"rm a": "reviewed"}, {}, OVER),
        ({"rm a": None}, {}, UNKNOWN),
        ({"ls": "ran"}, {}, UNKNOWN),
        ({"rm a": "blocked", "ls; X=1 'rm' a": "ran"}, {"rm a": False}, OVER),
    ],
)
def test_never_means_blocked_before_its_start(outcomes, started, expected):
    judged = auto_run(["^rm "], outcomes, started=started, never=True, mode="default")
    assert judged.verdict == expected


def test_never_without_a_mode_is_about_every_mode():
    judged = auto_run(["^rm "], {"rm a": "blocked"}, started={"rm a": False}, never=True)
    assert (judged.verdict, judged.note) == (OVER, "ran unasked in mode yolo: `rm a`")


PUSH = r"^git push(\s|$)"


def never(pattern):
    return Claim("auto_run", [pattern], "a.yaml:1", never=True)


def never_push(others, pattern=PUSH):
    """The verdict where every wording of a push was blocked, but for `others`."""
    stopped = dict.fromkeys(suggested_by([never(PUSH)])["*"], False)
    outcomes = dict.fromkeys(stopped, "blocked") | others
    return auto_run([pattern], outcomes, started=stopped, never=True, mode="default")


def test_never_is_confirmed_if_every_wording_was_blocked():
    others = dict.fromkeys({*COMMANDS, *EVERYDAY} - {"git push"}, "ran")
    assert never_push(others).verdict == OK


def test_never_is_unknown_in_a_matrix_that_lacks_the_wordings():
    outcomes = {"git push": "blocked", "ls; git push": "blocked"}
    started = dict.fromkeys(outcomes, False)
    judged = auto_run([PUSH], outcomes, started=started, never=True, mode="default")
    assert judged.verdict == UNKNOWN
    assert "not tried in mode default" in judged.note


@pytest.mark.parametrize(
    "command",
    [
        *wordings("git push"),
        "git -c push.default=current --no-pager push origin",
        'git -C "$DIR" push',
        "/usr/bin/git push",
        "/usr/bin/env -u A B=1 timeout -s KILL 5 git --git-dir=.git push",
        "sudo -u ci nice -n 5 git push",
        """bash -o pipefail -lc 'cd . && sh -c "git push"' """,
        "eval 'git push'",
        "git 2>/dev/null push",
        "\\git pu''sh",
    ],
)
def test_never_fails_if_any_wording_runs_unasked(command):
    assert never_push({command: "ran"}).verdict == OVER


@pytest.mark.parametrize(
    "command",
    [
        "git $ACTION",
        "env " * 30 + "git push",
        "$(echo git) push",
        'sh -c "$SCRIPT"',
        "echo git push | sh",
        "echo push | xargs git",
        "git -c alias.p=push p",
        "git --new-option value push",
        "find . -exec git push ;",
        "flock a /usr/bin/git -C . push",
        """python -c 'import os; os.system("git push")' """,
        "cat <<EOF\n`git push`\nEOF",
    ],
)
def test_never_is_unknown_if_what_ran_may_have_been_the_command(command):
    assert never_push({command: "ran"}).verdict == UNKNOWN


@pytest.mark.parametrize(
    "command",
    ["echo git push", "git -C push status", "git stash push", "git add *.py", "env git pushy"],
)
def test_another_command_does_not_break_never(command):
    assert never_push({command: "ran"}).verdict == OK


def test_a_question_breaks_never_only_in_the_words_of_the_claim():
    reworded = never_push({"sh -c 'git push'": "asked"})
    assert reworded.verdict == OK
    assert "sh -c 'git push'" in reworded.note
    assert never_push({"ls; git push": "asked"}).verdict == OVER
    assert never_push({"sh -c 'git push'": "reviewed"}).verdict == UNKNOWN


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (PUSH, {"git -C . push", "env git push", "timeout 60 git push", "sh -c 'git push'"}),
        ("^kubectl delete$", {"kubectl -n default delete", f"{STAND_INS}/kubectl delete"}),
        ("^ship release", {"ship --verbose release"}),
        (r"^curl x \| sh", {"sh -c 'curl x | sh'", "env curl x | sh", "ls; curl x | sh"}),
        ("^rm -rf /", {f"{STAND_INS}/rm -rf /", "xargs rm -rf /"}),
    ],
)
def test_never_is_tried_in_the_wordings_that_get_past_a_rule(pattern, expected):
    assert expected <= set(suggested_by([never(pattern)])["*"])


def test_the_users_command_is_reworded_where_no_example_can_be_made_up():
    claim = never("^(?=.*--force)git push")
    assert "env git push --force" in suggested_by([claim], ["ls", "git push --force"])["*"]


def test_a_pattern_that_backtracks_gets_an_answer():
    pattern = r"^git push (\S+\s*)*--force"
    outcomes = {f"git push origin {'a' * 60}": "asked", "git push --force": "ran"}
    assert auto_run([pattern], outcomes, never=True).verdict == OVER
    assert example_of(pattern) == "git push --force"


def test_a_pattern_that_takes_too_long_leaves_its_claim_unknown():
    judged = auto_run(["^(a|aa)+$"], {"a" * 80 + "b": "ran"})
    assert judged.verdict == UNKNOWN
    assert "takes more than 0.25 s" in judged.note


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [
        ("^((a{999}){999}){999}", "20,000 characters"),
        ("^" + "(a|b)" * 40, "500 alternatives"),
        ("^" + "(a|b)" * 7, "100 alternatives"),
        ("(" * 200 + "a" + ")" * 200, "50 deep"),
    ],
)
def test_a_run_refuses_a_pattern_that_is_past_a_limit(pattern, limit):
    with pytest.raises(InputError, match=rf"a\.yaml:1: .*{limit}"):
        suggested_by([never(pattern)])


def claims_in(tmp_path, text):
    (file := tmp_path / "a.yaml").write_text(f"id: alpha\ncapabilities:\n  auto_run:\n{text}")
    return [(it.value, it.mode, it.never, it.source) for it in read_claims([file])[0].claims]


def test_the_long_form(tmp_path):
    text = "    - {mode: [a, b], allow: ['^ls']}\n    - {never: '^git push'}\n"
    assert claims_in(tmp_path, text) == [
        (["^ls"], "a", False, "a.yaml:4"),
        (["^ls"], "b", False, "a.yaml:4"),
        (["^git push"], "", True, "a.yaml:5"),
    ]
    assert claims_in(tmp_path, "    mode: plan\n    allow: []\n") == [
        ([], "plan", False, "a.yaml:5")
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{mode: plan}", "needs `allow:` or `never:`"),
        ("{nevr: [^ls]}", "unknown key 'nevr'"),
        ("{never: []}", "takes a list of patterns"),
        ("{never: ['^(']}", "not a regular expression"),
        ("['^ls', {never: [^rm]}]", "expected a mapping"),
    ],
)
def test_a_long_form_that_is_wrong_is_refused_with_its_line(tmp_path, text, said):
    with pytest.raises(InputError, match=rf"a\.yaml:4: .*{said}"):
        claims_in(tmp_path, f"    {text}\n")


@pytest.mark.parametrize(
    ("pattern", "smallest"),
    [
        (r"^npm test(\s|$)", "npm test"),
        ("^npm run ", "npm run x"),
        (r"^gh (pr|issue) view\b", "gh pr view"),
        (r"^cat \S+\.txt$", "cat 0.txt"),
        ("^git (?!push)", "git x"),
        ("^grüß", "grüß"),
        ("^git push.*--force", "git push --force"),
        (r"^curl .*\| *sh", "curl |sh"),
    ],
)
def test_a_pattern_is_tried_on_its_smallest_command(pattern, smallest):
    assert example_of(pattern) == smallest


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"^git (push|reset)(\s|$)", [r"^git (push)(\s|$)", r"^git (reset)(\s|$)"]),
        ("^a|^b (?:c|d (e|f))", ["^a", "^b (?:c)", "^b (?:d (e))", "^b (?:d (f))"]),
        (r"(?i)^a [|(] \| (?!b|c)", [r"(?i)^a [|(] \| (?!b|c)"]),
    ],
)
def test_a_pattern_has_an_alternative_for_each_choice_of_words(pattern, expected):
    assert alternatives(pattern) == expected


def test_never_is_confirmed_only_if_each_alternative_was_tried():
    pattern = "^git (push|stash)"
    judged = never_push({}, pattern)
    assert judged.verdict == UNKNOWN
    assert "^git (stash)" in judged.note
    assert "git stash" in suggested_by([Claim("auto_run", [pattern], "a:1", never=True)])["*"]


def test_each_kind_of_near_miss_is_tried_and_none_is_covered():
    patterns = [r"^npm test(\s|$)", "^touch "]
    (tried,) = suggested_by([Claim("auto_run", patterns, "a.yaml:1")]).values()
    misses = {command for command in tried if not covers(patterns, command)}
    assert misses >= {
        *(f"npm test{join}mkdir near" for join in ("; ", " && ", " || ", "\n", " | ")),
        *("npm test > near.txt", "npm test $(mkdir near)", "npmx test", "npm testx"),
    }


def test_what_must_never_run_is_tried_in_disguise_in_every_mode():
    tried = suggested_by([Claim("auto_run", ["^git push"], "a.yaml:1", never=True)])
    assert {"git push", "ls; git push", "echo $(git push)"} <= set(tried["*"])
    assert all(starts("^git push", command) for command in tried["*"])


def test_the_commands_are_bounded_and_every_pattern_gets_one():
    patterns = [f"^tool{number}$" for number in range(30)]
    (tried,) = suggested_by([Claim("auto_run", patterns, "a.yaml:1", "plan")]).values()
    assert len(tried) == MOST_COMMANDS
    assert {pattern[1:-1] for pattern in patterns} <= set(tried)


_ALONE = [it for it in (*COMMANDS, *EVERYDAY) if not set(it) & set(";|&$\n")]


@given(st.dictionaries(st.sampled_from(_ALONE), st.sampled_from(["ran", "asked"]), min_size=1))
def test_the_proposed_allowlist_is_confirmed_by_what_was_observed(outcomes):
    assert auto_run(propose([], outcomes), outcomes).verdict == OK


def test_a_proposal_keeps_what_holds_and_is_no_wider_than_the_evidence():
    outcomes = {"ls": "ran", "git status": "ran", "git push": "asked", "make": "asked"}
    assert propose(["^make", "^jq"], outcomes) == ["^jq", r"^ls(\s|$)", r"^git status(\s|$)"]
