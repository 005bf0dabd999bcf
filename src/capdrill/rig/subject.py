"""An agent that is ready to be drilled, and the rows that apply to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from capdrill.core.rows import ROWS
from capdrill.system.install import Installed
from capdrill.targets.spec import Acp, Cli, Launch, Setup, Tui


@dataclass(frozen=True)
class Subject:
    setup: Setup
    installed: Installed


def rows_for(setup: Setup, upgrades: bool) -> list[str]:
    """A row that the surface cannot have, or the target file gives no means to try, is absent."""
    absent = set(_absent(setup))
    if setup.target.unknown_model is None:
        absent.add("images.unknown_model")
    if not upgrades:
        absent.add("restore.upgrade")
    return [row for row in ROWS if row not in absent]


def live_launch(setup: Setup) -> Launch:
    """The user's home holds their own sessions too, so no id is taken from its files."""
    launch = setup.launch
    if isinstance(launch, Cli) and launch.session_id and launch.session_id.files:
        return replace(launch, session_id=None)
    return launch


def live_rows_for(setup: Setup) -> list[str]:
    launch = live_launch(setup)
    if not isinstance(launch, Cli):
        return ["resume", "interrupt.tool"]
    means = {
        "resume": launch.resume if launch.session_id else launch.latest,
        "resume.latest": launch.latest,
        "interrupt.tool": launch.allow,
    }
    return [row for row, flags in means.items() if flags]


def _on_a_screen(tui: Tui) -> set[str]:
    """Rows that the model and the disk decide. A screen has no exact end of turn, and no status."""
    rows = {"interrupt"}
    if tui.permission:
        rows |= {"auto_run", "interrupt.tool"}
    if tui.resume and tui.session_id:
        rows |= {"resume", "resume.unknown_id", "restore.input", "restore.workspace"}
        rows |= {"restore.effects"} if tui.permission else set()
    return rows


def _absent(setup: Setup) -> Iterator[str]:
    launch = setup.launch
    if isinstance(launch, Tui):
        yield from ROWS.keys() - _on_a_screen(launch)
        return
    if isinstance(launch, Acp):
        yield from ("resume.latest", "resume.latest_no_match", "resume.cwd", "session_id_flag")
        if launch.native is None:
            yield "vendor_id"
        return
    yield from ("initial_mode", "steering", "second_prompt", "images.with_uri")
    if not launch.image:
        yield from ("images", "images.unknown_model")
    if not launch.latest:
        yield from ("resume.latest", "resume.latest_no_match")
    if not launch.session_id_flag:
        yield "session_id_flag"
    if not launch.other_model:
        yield "restore.model"
    if not launch.modes:
        yield "restore.mode"
