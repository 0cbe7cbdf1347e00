"""Usage: whole_search.py AXE URL

Does a whole search in Chromium, with no terminal, and checks each screen on a laptop and a phone.
tests/cli/desktop.rs puts the cards and the map in the working folder, which is the home too.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from chromium import devices, go, wait_for_crop, wait_for_picture
from playwright.sync_api import expect
from screens import SERIOUS, check_screen


def look(name, *pages):
    for screen in pages or [page]:
        check_screen(screen, name, axe)


def press(name, holder="body"):
    page.locator(holder).get_by_role("button", name=name).first.click()


def choose_card(name):
    press("Choose the card")
    page.locator("#folders button").first.click()
    press(name, "#folders")
    expect(page.locator("#picker-path")).to_contain_text(name)
    press("Use this folder")
    expect(page.locator("#inputs")).to_contain_text(name)


def downloaded(name, holder):
    with page.expect_download() as download:
        press(name, holder)
    return Path(download.value.path()).read_text()


def get_ready():
    expect(page.locator("#missions-folder")).to_contain_text("none yet")
    look("home")
    page.get_by_label("Name of the new mission").fill("Monday")
    page.keyboard.press("Enter")
    expect(page.locator("#names")).to_have_text("Monday")
    look("prepare-empty")
    page.set_input_files("#map-file", "empty/notes.txt")
    expect(page.locator("#notice")).to_contain_text("Cannot use notes.txt: it is not GeoJSON")
    page.set_input_files("#map-file", "Map.geojson")
    expect(page.locator("#segments li")).to_contain_text(["Shelf0.80 ha", "Ridge5.00 ha"])

    # The keyboard alone can draw.
    press("Draw a segment")
    for keys in ("Left Left Left Left Left", "Left Left Left", "Up Up Up Up", "Right Right Right"):
        for key in keys.split():
            page.keyboard.press(f"Arrow{key}")
        page.keyboard.press("Enter")
    look("drawing")
    press("Save", "#picking")
    expect(page.locator("#segments li")).to_have_count(3)
    page.click("#fit")
    press("Set it on the map")
    page.click("#map canvas")
    expect(page.locator("#launch input")).to_have_value(re.compile(r"46\.55\d+, 7\.9\d+"))
    page.fill("#launch input", "46.55, 7.98")
    press("Use what I typed")
    press("Put it on the map")
    page.click("#map canvas", position={"x": 560, "y": 300})
    expect(page.locator("#markers")).to_contain_text("Last seen")
    page.get_by_label("Incident").fill("Lost walker")
    page.get_by_label("Pilot").fill("Dee")
    page.get_by_label("Write positions in").select_option("mgrs")
    press("Fetch the terrain")
    expect(page.locator("#terrain-state")).to_have_text("It covers every segment.")
    expect(page.locator("#legend")).to_contain_text("Contours")
    expect(page.locator("#attribution")).to_contain_text("Copernicus")
    page.locator("#segments").scroll_into_view_if_needed()
    look("prepare")


def let_a_phone_in():
    press("Phones")
    expect(page.locator("#phones")).to_be_visible()
    with page.expect_response("**/api/phones") as response:
        page.get_by_label("Let the team in").check()
    look("phones")
    page.keyboard.press("Escape")
    phones = response.value.json()
    return open_page(f"http://127.0.0.1:{phones['port']}/?token={phones['token']}", is_phone=True)


def plan():
    go(page, "Plan")
    form, outcome = page.locator("#plan-form"), page.locator("#plan-outcome")
    form.get_by_label("Aircraft").select_option("DJI Mini 4 Pro")
    form.locator("[name=kind]").select_option("Round a marker")
    form.get_by_label("Metres from it").fill("100")
    press("Draw the plan")
    expect(outcome).to_contain_text("It covers 3.1")
    expect(outcome).to_contain_text("DJI Fly has no import")
    expect(outcome.locator("li button")).to_have_text(["DJI", "GeoJSON"])
    form.locator("[name=kind]").select_option("Along a line")
    form.get_by_label("Metres from it").fill("20")
    press("Draw the line")
    for x in (200, 400):
        page.click("#map canvas", position={"x": x, "y": 300})
    press("Save", "#picking")
    expect(outcome).to_contain_text("Battery 1")
    look("plan-line")

    form.locator("[name=kind]").select_option("Over a segment")
    form.get_by_label("Aircraft").select_option("Another camera")
    form.get_by_label("Field of view").fill("72")
    form.get_by_label("Picture size").fill("4000x3000")
    page.locator("[name=segment]").select_option("Ridge")
    page.get_by_label("Cover factor").fill("0.6")
    page.get_by_label("Minutes a battery").fill("4")
    press("Draw the plan")
    expect(page.locator("#plan-outcome")).to_contain_text("It covers 5.00 of 5.00 ha")
    expect(page.locator("#plan-outcome")).to_contain_text("cover factor")
    keys = page.locator("#plan-outcome .key").evaluate_all(
        "all => all.map((key) => key.style.background)"
    )
    assert len(set(keys)) == len(keys) > 1, keys
    assert downloaded("Mission Planner", "#plan-outcome li >> nth=1").startswith("QGC WPL 110")
    go(phone, "Plan")
    look("plan", page, phone)


def scan_a_card():
    go(page, "Search")
    choose_card("empty")
    press("Start the search")
    job = page.locator("#search [data-job=scan]")
    expect(job).to_contain_text(re.compile("THE SEARCH FAILED.*holds no photos or videos"))
    look("failed")
    choose_card("<b>Kärtchen")
    press("Start the search")
    expect(job).to_contain_text("The search is done")
    expect(job).to_contain_text(re.compile(r"10 of 10 files.*4 alerts in flight\sA"))
    expect(page.locator("#flights")).to_contain_text(
        re.compile("Flight A.*10 frames, 4 alerts.*searched")
    )
    go(phone, "Search")
    look("search", page, phone)


def judge():
    # A plan stays the one that was drawn, whatever is judged afterwards.
    go(page, "Plan")
    page.locator("[name=segment]").select_option("Shelf")
    press("Draw the plan")
    expect(page.locator("#plan-outcome")).to_contain_text("undecided alerts: 4")
    drawn_m = int(re.search(r"Battery 1: (\d+) m", page.inner_text("#plan-outcome"))[1])
    go(page, "Review")
    go(phone, "Review")
    wait_for_crop(page)
    expect(page.locator("#views img").first).to_have_attribute("src", re.compile("blob:"))
    sizes = [page.locator(part).bounding_box() for part in ("#crop", "#map", "#gallery", "#facts")]
    areas = [size["width"] * size["height"] for size in sizes]
    assert areas[0] == max(areas), sizes
    look("review", page, phone)
    page.keyboard.press("c")
    page.keyboard.press("n")
    page.keyboard.type(NOTE)
    page.keyboard.press("Escape")
    page.click("#copy-position")
    expect(page.locator("#copied")).to_have_text("Copied")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#copied")).to_be_empty()
    wait_for_crop(page)
    page.keyboard.press("d")
    expect(phone.locator("#counts")).to_have_text("2 unreviewed, 1 confirmed, 1 dismissed")
    for screen in (page, phone):
        screen.click("[data-go=sweep]")
    look("grid", page, phone)
    go(page, "Plan")
    [battery] = json.loads(downloaded("GeoJSON", "#plan-outcome"))["features"]
    assert battery["properties"]["length_m"] == drawn_m
    page.get_by_label("Minutes a battery").fill("20")


def send_a_team():
    for screen in (page, phone):
        go(screen, "Map")
    page.locator("#gallery li").first.click()
    page.get_by_label("Who was sent").fill("Dogs 2")
    page.keyboard.press("Enter")
    expect(phone.locator("#field-state")).to_have_value("team-sent")
    look("map", page, phone)
    page.keyboard.press("t")
    phone.click("#show-card")
    card = page.frame_locator("#sheet iframe")
    expect(card.locator(".where")).to_have_text(page.inner_text("#copy-position"))
    expect(card.locator("body")).to_contain_text(re.compile(r"Last seen\s*\d{3}°.*Dogs 2", re.S))
    look("card", page, phone)
    card.locator("#code").screenshot(path="code.png")
    link = subprocess.check_output(
        ["zbarimg", "--quiet", "--raw", "--nodbus", "code.png"], text=True
    )
    [best, *_] = page.evaluate("fetch('api/alerts').then((answer) => answer.json())")["alerts"]
    assert link.startswith(f"geo:{best['lat']:.6f},{best['lon']:.6f}?"), link
    assert NOTE in downloaded("Save", "#paper")
    for screen in (page, phone):
        screen.go_back()
        expect(screen.locator("#paper")).to_be_hidden()
    phone.select_option("#field-state", "subject-found")
    expect(page.locator("#title")).to_contain_text("SUBJECT FOUND")


def scan_again():
    go(page, "Search")
    choose_card("second")
    press("Start the search")
    expect(page.locator("#search [data-job=scan] .bad")).to_contain_text(
        ["NOT SEARCHED", "broken.jpg"]
    )
    look("incomplete")
    go(page, "Review")
    expect(page.locator("#job-line")).to_contain_text("NOT SEARCHED")
    page.select_option("#filter", "new")
    expect(page.locator("#gallery li")).to_contain_text(["PERSON #B1"])

    page.keyboard.press("z")
    wait_for_picture(page, "#photo canvas")
    page.click("#pick")
    page.click("#photo canvas")
    look("photo")
    press("Search every flight for it")
    expect(page.locator("#search [data-job=scan]")).to_contain_text("in flight A, B")
    expect(page.locator("#search [data-job=scan]")).not_to_contain_text("NOT SEARCHED AGAIN")


def debrief():
    for screen in (page, phone):
        go(screen, "Debrief")
    expect(page.locator("#areas")).to_contain_text(re.compile(r"Shelf0\.\d\d of 0\.80 ha"))
    look("debrief", page, phone)
    press("Debrief to print")
    sheet = page.frame_locator("#sheet iframe").locator("section").first
    for words in (
        "Lost walker",
        "Dee",
        "2026-06-02 12:00",
        "NOT SEARCHED",
        "SUBJECT FOUND (Dogs 2)",
        NOTE,
    ):
        expect(sheet).to_contain_text(words)
    expect(sheet.locator("article img")).not_to_have_js_property("naturalWidth", 0)
    fills = [
        sheet.locator(f"{part} path").evaluate_all(
            "all => all.map((path) => path.getAttribute('fill'))"
        )
        for part in (".legend", ".map")
    ]
    assert fills[0] == fills[1][:6], fills
    assert sheet.locator(".pins circle").last.get_attribute("fill") == "#E00000"
    look("paper")
    page.frames[-1].evaluate("void (window.print = () => (document.title = 'printed'))")
    press("Print", "#paper")
    assert page.frames[-1].title() == "printed"
    paper = open_page(page.frames[-1].url.split("api/")[0], device=page.context)
    paper.goto(page.frames[-1].url)
    paper.evaluate(Path(axe).read_text())
    assert not paper.evaluate(SERIOUS)
    assert 3 <= len(re.findall(rb"/Type /Page\b", paper.pdf(format="A4"))) <= 4
    page.keyboard.press("Escape")
    press("Missions")
    expect(page.locator("#missions")).to_contain_text("2 flights, the last on")
    look("missions")
    press("Quit")
    expect(page.locator("main")).to_contain_text("sarspot has stopped")


NOTE = "lying by the log under the second cedar, and waving a red sleeve"
axe, url = sys.argv[1:]
with devices() as open_page:
    page = open_page(url)
    get_ready()
    phone = let_a_phone_in()
    look("prepare", phone)
    for step in (plan, scan_a_card, judge, send_a_team, scan_again, debrief):
        step()
