"""What `track` says of a store in which nothing is left to drill."""

import pytest
from stores import run_of

from capdrill.core.errors import Exit
from capdrill.matrix.history import Timeline
from capdrill.reports.history import track_summary
from capdrill.runner.job import RunOptions, tasks_for
from capdrill.runner.versions.choice import Followed
from capdrill.runner.versions.track import TrackResult, tracked_in
from capdrill.targets.catalog import find_setup

UP_TO_DATE = "The store is up to date."


def result_of(values, **more):
    setup, options = find_setup("codex"), RunOptions()
    runs = [run_of(f"1.{minor}.0", {"images": value}) for minor, value in enumerate(values)]
    tasks = tasks_for(setup, options, options.suite, ["images"])
    followed = Followed(setup, tasks, [run.version for run in runs], {}, **more)
    return TrackResult([tracked_in(followed, Timeline(tuple(runs), {}))])


def test_with_every_cell_known_it_is_up_to_date():
    assert track_summary(result_of([True, False])).headline == UP_TO_DATE


@pytest.mark.parametrize(
    ("values", "more", "code"),
    [
        ([True, None], {}, Exit.UNKNOWN),
        ([True, None, True], {"new": {"1.1.0", "1.2.0"}}, Exit.UNKNOWN),
        ([None, True], {}, Exit.OK),
        ([True, True], {"beyond": ["1.2.0"]}, Exit.OK),
        ([True, True], {"other_rows": ["resume"]}, Exit.OK),
    ],
    ids=["the newest", "a new one", "an old one", "--until", "--row"],
)
def test_with_a_release_that_is_not_known_it_is_not_up_to_date(values, more, code):
    result = result_of(values, **more)
    assert track_summary(result).headline != UP_TO_DATE
    assert result.exit == code
