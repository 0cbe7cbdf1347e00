"""Usage: use_review_page.py SCENARIO URL

Works the review page in Chromium as a coordinator would.
"""

import re
import sys
from pathlib import Path

from chromium import PHONE, devices, go, wait_for_crop, wait_for_picture
from playwright.sync_api import expect
from screens import check_screen

MARKUP = "<img src=x onerror=alert(1)> =1+1 é"


def desk(page):
    title, cards = page.locator("#title"), page.locator("#gallery li")
    expect(title).to_contain_text("rank 1: unreviewed")
    wait_for_picture(page, "#map canvas")
    page.keyboard.press("c")
    page.keyboard.press("n")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Escape")
    page.click("#copy-position")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("#copy-position")

    page.keyboard.press("z")
    expect(page.locator("#caption")).not_to_contain_text("Loading")
    expect(page.locator("#caption")).not_to_contain_text("Only the crop")
    wait_for_picture(page, "#photo canvas")
    page.keyboard.press("Escape")

    # A verdict given while the server cannot be reached is shown as unsaved, and then saved.
    page.route("**/verdict", lambda route: route.abort())
    page.keyboard.press("ArrowRight")
    wait_for_crop(page)
    page.keyboard.press("d")
    expect(title).to_contain_text("rank 3")
    expect(page.locator("#trouble")).to_contain_text("NOT SAVED")
    page.unroute("**/verdict")
    expect(page.locator("#saved")).to_have_text("Saved")

    page.reload()
    expect(page.locator("#counts")).to_contain_text("1 confirmed, 1 dismissed")
    cards.first.click()
    expect(page.locator("#note")).to_have_value(MARKUP)
    expect(page.locator("#names")).to_contain_text("<b>north")
    page.select_option("#filter", "dismissed")
    expect(cards).to_have_count(1)
    with page.expect_download() as download:
        go(page, "Debrief")
        page.click("text=GPX, for")
    assert download.value.suggested_filename == "alerts.gpx"


def phone(page):
    page.locator("#gallery li").nth(2).tap()
    expect(page.locator("#title")).to_contain_text("rank 3: unreviewed")
    expect(page.locator("#crop")).to_be_in_viewport()
    # Any sooner, and in the same place, it would be half of a double tap.
    page.wait_for_timeout(800)
    page.tap("[data-verdict=confirmed]")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.wait_for_timeout(800)
    page.tap("text=One of ours")
    page.locator("#gallery li").nth(2).tap()
    expect(page.locator("#history")).to_contain_text("dismissed, one of ours")
    expect(page.locator("#verdicts [aria-pressed=true]")).to_contain_text("One of ours")
    page.wait_for_timeout(800)
    page.tap("#undo")
    expect(page.locator("#title")).to_contain_text("rank 3: confirmed")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for button in page.locator("button:visible").all():
        assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44


def thousands(page):
    cards = page.locator("#gallery li")
    expect(page.locator("#counts")).to_contain_text("5000 unreviewed")
    shown = cards.count()
    assert shown < 100
    page.locator("#end").scroll_into_view_if_needed()
    expect(cards).not_to_have_count(shown)
    go(page, "Map")
    page.wait_for_timeout(300)
    box = page.locator("#map canvas").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#title")).not_to_contain_text("rank 1:")


def tiles(page):
    go(page, "Map")
    page.click("[data-layer=pictures]")
    wait_for_picture(page, "#map canvas")


def second_day(page):
    """Also prints debrief.html, from the working folder."""
    go(page, "Debrief")
    expect(page.locator("#areas")).to_contain_text("<b>West")
    canvas = page.locator("#map canvas")
    go(page, "Plan")
    page.locator("#plan-form").get_by_label("Aircraft").select_option("Another camera")
    page.get_by_label("Field of view").first.fill("72")
    page.get_by_label("Picture size").fill("4000x3000")
    page.click("text=Draw the plan")
    expect(page.locator("#plan-outcome")).to_contain_text("Expected probability")
    expect(page.locator("#plan-outcome")).to_contain_text("could run into a hill")
    expect(page.locator("#plan-outcome li button")).to_have_count(0)
    page.get_by_label("level with the launch point").check()
    page.click("text=Draw the plan")
    expect(page.locator("#plan-outcome")).to_contain_text("set the return height to at least")
    with page.expect_download() as download:
        page.click("text=Mission Planner")
    assert Path(download.value.path()).read_text().startswith("QGC WPL 110")
    go(page, "Map")
    page.click("[data-layer=pictures]")
    before = canvas.screenshot()
    page.click("[data-layer=chances]")
    expect(page.locator("#legend")).to_contain_text("in the open")
    assert canvas.screenshot() != before

    expect(page.locator("#gallery li", has_text=", new")).to_have_count(1)
    shown = []
    for card in page.locator("#gallery li", has_text="tuesday").all():
        card.click()
        shown += [page.inner_text("#before")] * page.locator("#before").is_visible()
    assert len(shown) == 1 and "dismissed. a rock" in shown[0], shown

    page.keyboard.press("z")
    wait_for_picture(page, "#photo canvas")
    page.click("#pick")
    page.click("#photo canvas")
    expect(page.locator("#caption")).to_contain_text(re.compile("The colour is #[0-9a-f]{6}"))

    paper = page.context.browser.new_page()
    paper.set_content(Path("debrief.html").read_text())
    expect(paper.locator("h1").first).to_have_text("Debrief: <b>West")
    for size in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", paper.pdf(format=size))) == 2


def live(page):
    """Follows `sarspot demo` through its outage."""
    page.evaluate("""() => {
      const start = OscillatorNode.prototype.start;
      window.tonesHz = [];
      OscillatorNode.prototype.start = function (when) {
        tonesHz.push(this.frequency.value);
        start.call(this, when);
      };
    }""")
    page.click("#sound")
    expect(page.locator("#sound")).to_have_text("Sound is on")
    page.evaluate("tonesHz = []")
    expect(page.locator("#aircraft")).to_contain_text("1 held back")
    expect(page.locator("#gallery li")).to_have_count(5, timeout=90_000)
    expect(page.locator("#legend")).to_contain_text("Searched")
    for left in (4, 3, 2, 1):
        expect(page.locator("#new")).to_contain_text(f"{left} new: ")
        page.click("#new")
    expect(page.locator("#new")).to_be_hidden()
    assert 880 in page.evaluate("tonesHz")
    page.locator("#gallery li:has(img[data-url$=thumbnail])").first.click(timeout=90_000)
    expect(page.locator("#larger")).to_be_visible()
    expect(page.locator("#aircraft")).to_contain_text("does not answer", timeout=200_000)


def onboard(page):
    """The aircraft's config has pink."""
    page.click("#show-onboard")
    rows = page.locator("#onboard-colour-rows li")
    expect(page.locator("#check-findings")).to_contain_text("frames a second searched")
    assert page.locator("#check-picture").evaluate("(picture) => picture.naturalWidth") >= 120
    expect(rows).to_have_text(["pinkIn use, from its config"])
    page.get_by_label("Colour to add").select_option("red")
    page.click("text=Send to the aircraft")
    expect(rows.last).to_have_text("redIn useRemove")
    expect(page.locator("#aircraft")).to_contain_text("also searching for red")
    on_phone = page.context.browser.new_context(**PHONE).new_page()
    on_phone.goto(page.url)
    on_phone.tap("#show-onboard")
    for screen in (page, on_phone):
        check_screen(
            screen, "onboard", Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
        )
    rows.last.get_by_role("button").click()
    expect(rows).to_have_count(1)
    expect(page.locator("#check-words")).to_contain_text(re.compile(r"READY ([5-9]|\d\d+) s ago"))
    page.click("#check-again")
    expect(page.locator("#check-words")).to_contain_text(re.compile("READY [0-4] s ago"))


scenario, url = sys.argv[1:]
plays = (desk, phone, thousands, tiles, second_day, live, onboard)
scenarios = {play.__name__: play for play in plays}
with devices() as open_page:
    scenarios[scenario](open_page(url, is_phone=scenario == "phone"))
