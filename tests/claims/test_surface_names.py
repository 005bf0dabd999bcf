import pytest


def surface_in(read, name, title="Notes", text="none"):
    table = f"| Agent | {title} | Resume |\n|-|-|-|\n| {name} | {text} | yes |\n"
    (sheet,) = read(table)
    return sheet.surface


@pytest.mark.parametrize("title", ["Surface", "Protocol"])
@pytest.mark.parametrize(
    ("name", "written", "surface"),
    [
        ("Claude Code", "SDK", "stream-json"),
        ("Claude Code", "Claude Agent SDK", "stream-json"),
        ("Claude Code", "`stream-json`", "stream-json"),
        ("OpenCode", "SDK", "serve"),
        ("OpenCode", "HTTP + SSE", "serve"),
        ("Codex", "app-server", "app-server"),
        ("Codex", "App Server", "app-server"),
        ("Codex", "exec", "cli"),
        ("Pi", "RPC", "rpc"),
    ],
)
def test_a_surface_by_its_everyday_name(read, title, name, written, surface):
    assert surface_in(read, name, title, written) == surface
    assert surface_in(read, f"{name} ({written})") == surface


def test_an_sdk_that_could_be_several_things_is_not_guessed(read):
    (sheet,) = read("Agent,Surface,Resume\nCodex,SDK,yes", "t.csv")
    assert sheet.fault.startswith("'SDK' does not say how codex is driven")
