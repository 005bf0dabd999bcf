"""The commands of the manual print what it shows, and exit as it says."""

import pytest
from doc_examples import examples
from transcripts import page_sections, replay, sections

JOBS = page_sections("walkthrough.md")
PAGE = """\
Save `a.txt`:

```text
one
two 2
three
```
```console
$ cat a.txt; \\
    exit 3
one
two ...
...
$ echo $?
3
```
"""


@pytest.mark.real
@pytest.mark.wide
@pytest.mark.parametrize("job", JOBS)
def test_a_job_of_the_walkthrough(job, tmp_path):
    replay(JOBS[job], tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        *("claims", "concepts", "gate", "history", "targets"),
        pytest.param("fakes", marks=pytest.mark.sandbox),
    ],
)
def test_an_example_that_needs_no_agent(page, tmp_path):
    (steps,) = page_sections(f"{page}.md").values()
    replay(steps, tmp_path)


def test_the_walkthrough_has_no_command_that_is_not_run():
    assert (len(JOBS), examples("walkthrough.md", "sh")) == (4, [])


def test_a_true_page_passes(tmp_path):
    replay(sections(f"# A\n{PAGE}")["A"], tmp_path)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("$?\n3", "$?\n1"),
        ("$ echo $?\n3\n", ""),
        ("two ...", "too ..."),
        ("two ...", "two"),
        ("\n...\n", "\n"),
        ("one\ntwo ...", "...\ntwo ...\n...\none"),
        ("`a.txt`", "`b.txt`"),
    ],
)
def test_a_wrong_page_fails(right, wrong, tmp_path):
    steps = sections(f"# A\n{PAGE.replace(right, wrong)}")["A"]
    with pytest.raises(AssertionError):
        replay(steps, tmp_path)
