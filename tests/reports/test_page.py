"""The HTML page in Chromium, offline."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report_samples import DAY, REPLY, saved_hostile_run, saved_run, saved_store, targets
from samples import runs_in, saved, target
from stores import run_of, store_of

from capdrill.reports.page import matrix as matrix_page
from capdrill.reports.page.matrix import matrix_html
from capdrill.truth.records import Through

pytestmark = pytest.mark.wide

COLOURS = """() => [...document.querySelectorAll("body *")]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
  .map((e) => {
    let behind = e;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") {
      behind = behind.parentElement;
    }
    return [getComputedStyle(e).color, getComputedStyle(behind).backgroundColor];
  })"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. Any complaint in its console, and any request beyond it, fails the test."""
    context = browser.new_context(offline=True)
    page, trouble, path = context.new_page(), [], tmp_path / "report.html"
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or trouble.append(sent.url))

    def open_page(*matrices, at=""):
        path.write_text(matrix_html(runs_in(matrices)), "utf-8")
        page.goto(path.as_uri() + at)
        return page

    yield open_page
    context.close()
    assert trouble == []


def test_from_a_cell_to_its_proof_and_back_by_keyboard(visit, tmp_path):
    page = visit(saved_run(tmp_path))
    page.get_by_label("Only where they differ").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    panel = page.get_by_role("dialog", name="resume of alpha@1.0.0")
    expect(panel).to_contain_text("underclaimed alpha.yaml:31 says none")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".timeline .cited:focus mark").last).to_have_text(REPLY)

    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.locator(".topic a").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(panel).to_be_visible()


def test_filters(visit, tmp_path):
    page = visit(saved_run(tmp_path))
    cells = page.locator(".matrix a:visible")
    total = sum(len(each.cells) for each in targets())
    expect(cells).to_have_count(total)
    page.get_by_label("Cells").select_option("overclaimed")
    expect(cells).to_have_text([re.compile("claim: fork"), re.compile("claim: none")])
    page.get_by_label("Cells").select_option("unknown")
    choose(page, "Rows", "images")
    expect(page.locator("#count")).to_have_text(f"1 of {total} cells")
    expect(page.locator(".matrix thead th:visible")).to_have_count(2)


def choose(page, title, *values):
    """By keyboard alone."""
    page.locator(".choose summary", has_text=title).press("Enter")
    for value in values:
        page.get_by_role("group", name=title).get_by_label(value, exact=True).press("Space")
    page.keyboard.press("Escape")


def compared(page):
    """The rows of the comparison, each with the text of its cells."""
    rows = page.locator("#comparison tbody tr:visible").all()
    return {
        row.locator("th code").inner_text(): [
            " ".join(text.split()) for text in row.locator("td").all_inner_texts()
        ]
        for row in rows
    }


CANCELLING = {"interrupt": True, "interrupt.tool": "stopped", "interrupt.after": "works"}
GATEWAY = Through("gw", "1.0.0")


def agents(*more):
    one = target("one", cells={**CANCELLING, "images": True, "steering.cancel": "kept"})
    two = {"interrupt.tool": "survives", "images": False, "steering.cancel": None}
    through = target("one", cells={**CANCELLING, "images": False}, through=GATEWAY)
    return [*more, one, target("two", cells=CANCELLING | two), target("zed"), through]


@pytest.mark.parametrize("width", [375, 1366])
def test_two_agents_are_compared_on_the_rows_about_cancelling(visit, tmp_path, width):
    page = visit(saved(tmp_path, *agents()))
    page.set_viewport_size({"width": width, "height": 700})
    choose(page, "Agents", "one", "two")
    choose(page, "Gateways", "direct")
    page.get_by_label("Rows about").fill("cancelling")
    assert list(compared(page)) == [
        "interrupt",
        "interrupt.after",
        "interrupt.tool",
        "steering.cancel",
    ]

    page.get_by_label("Only where they differ").check()

    assert compared(page) == {"interrupt.tool": ["stopped", "survives hazard"]}
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_link_to_a_gateways_loss_holds_in_a_rebuilt_report(visit, tmp_path):
    page = visit(saved(tmp_path / "first", *agents()))
    choose(page, "Gateways", "gw")
    page.get_by_label("Cells").select_option("lost")
    page.locator("#comparison a").last.click()
    link = page.url.partition("report.html")[2]
    assert link == "?gateway=gw&cells=lost#one~gw:images"

    page.goto("about:blank")
    page = visit(saved(tmp_path / "later", *agents(target("another", cells=CANCELLING))), at=link)

    expect(page.get_by_role("dialog")).to_contain_text("images of one@1.0.0 --through gw@1.0.0")
    page.keyboard.press("Escape")
    assert compared(page) == {"images": ["yes", "no lost"]}
    assert "?gateway=gw&cells=lost" in page.url


def test_a_link_to_a_cell_that_is_gone_says_so(visit, tmp_path):
    page = visit(saved(tmp_path, *agents()), at="#gone:images")
    expect(page.get_by_text("does not have the cell")).to_be_visible()


def test_an_outcome_in_the_grid_leads_to_its_proof(visit, tmp_path):
    page = visit(saved_run(tmp_path))
    grid = page.locator('details[data-row="auto_run"]', has_text="alpha")
    grid.locator("summary").click()
    grid.get_by_role("link", name="blocked").click()
    expect(page.locator(".proofs :focus")).to_contain_text("default: `rm a.txt` blocked")
    expect(page.locator("dialog .grid tbody tr")).to_have_count(3)


def test_history(visit, tmp_path):
    older = target("alpha", "0.9.0", {"fork_history": ["fork"], "images": True}, observed_on=DAY)
    page = visit(saved_run(tmp_path), saved(tmp_path / "old", older))
    changes = page.locator("#history .changes li")
    expect(changes).to_have_text([re.compile(r"lost after 0.9.0, by 1.0.0: fork → replay")])
    changes.get_by_role("link", name="before").click()
    expect(page.get_by_role("dialog", name="fork_history of alpha@0.9.0")).to_be_visible()


def test_hazards_alone(visit, tmp_path):
    page = visit(saved_store(tmp_path / "store"))
    page.get_by_label("Cells").select_option("hazard")
    expect(page.locator(".matrix a:visible")).to_have_text([re.compile(r"reset\s+hazard")])
    expect(page.locator(".strip:visible .name code")).to_have_text(["restore.mode"])


def test_a_packed_page_opens_its_strips_and_proofs(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_page, "PLAIN_BYTES", 0)
    page = visit(
        saved_store(tmp_path / "store"), saved_hostile_run(tmp_path), at="#evil:initial_mode"
    )
    expect(page.locator(".timeline")).to_contain_text("<img src=x")
    expect(page.locator("img")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_text("1 row with no change seen").click()
    expect(page.locator('.strip[data-row="interrupt"] text')).to_have_text(["yes"])
    page.locator('.strip[data-row="images"] svg a').first.click()
    expect(page.get_by_role("dialog", name="images of codex@1.0.0")).to_contain_text("It saw")


def test_500_versions_fit_a_phone_until_they_are_given_room(visit, tmp_path):
    releases = [f"1.{n}.0" for n in range(500)]
    runs = [run_of(releases[n], {"images": n < 300}) for n in (0, 299, 300, 498)]
    page = visit(store_of(tmp_path / "store", *runs, releases=releases))
    page.set_viewport_size({"width": 375, "height": 700})
    labels, chart = page.locator(".axis .shown"), page.locator(".chart")
    expect(labels.last).to_have_text("1.499.0")
    assert chart.evaluate("chart => chart.scrollWidth") <= 375
    page.get_by_label("Give each version room").check()
    assert chart.evaluate("chart => chart.scrollWidth") > 5000
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("width", [375, 1366])
def test_a_tables_head_stays_in_sight(visit, tmp_path, width):
    page = visit(saved(tmp_path, *(target(f"a{n:02}", cells={"images": True}) for n in range(60))))
    page.set_viewport_size({"width": width, "height": 700})
    page.locator(".matrix a").nth(40).scroll_into_view_if_needed()
    expect(page.locator(".matrix a").first).not_to_be_in_viewport()
    expect(page.locator(".topic thead")).to_be_in_viewport()


def test_an_agents_text_stays_text(visit, tmp_path):
    page = visit(saved_hostile_run(tmp_path), at="#evil:initial_mode")
    expect(page.locator(".timeline")).to_contain_text("<img src=x")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(1)
    expect(page).to_have_title("Capability matrix · capdrill")


def test_the_policy_stops_any_other_script(browser, tmp_path):
    html = matrix_html(runs_in([saved_run(tmp_path)]))
    page = browser.new_page(offline=True)
    page.set_content(html.replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert page.title() == "Capability matrix · capdrill"


def test_a_phone_needs_no_sideways_scrolling(visit, tmp_path):
    page = visit(saved_run(tmp_path))
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.thorough
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks_for(visit, tmp_path, scheme):
    page = visit(saved_run(tmp_path), saved_store(tmp_path / "store"), at="#alpha:resume")
    page.emulate_media(color_scheme=scheme)
    for ink, paper in page.evaluate(COLOURS):
        assert (luminance(ink) > luminance(paper)) == (scheme == "dark")
        dark, light = sorted([luminance(ink), luminance(paper)])
        assert (light + 0.05) / (dark + 0.05) >= 4.5, (ink, paper)
