"""Usage: review_as_team.py SCENARIO SARSPOT

Works the review page as several people in a hurry would, and starts and stops sarspot under it.
tests/cli/team.rs puts each scenario's missions and photos in the working folder.
"""

import csv
import io
import json
import random
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

from chromium import COUNT_TONES, devices, go, wait_for_crop, wait_for_picture
from playwright.sync_api import Route, expect


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def start(arguments):
    process = subprocess.Popen(
        [sarspot, *arguments.split()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    running.callback(kill, process)
    return process


def kill(process):
    process.kill()
    process.wait()


def serve(arguments):
    process = start(f"{arguments} --listen 127.0.0.1:{port}")
    next(line for line in process.stdout if line.startswith("Open "))
    return process


def open_as(name, is_phone=False, device=None):
    page = open_page(f"http://127.0.0.1:{port}/", is_phone, device)
    if not device:
        page.fill("#name", name)
        page.keyboard.press("Escape")
    expect(page.locator("#counts")).to_contain_text("unreviewed")
    expect(page.locator("#gallery li img:not([src])")).to_have_count(0)
    return page


def card(page, index):
    return page.locator("#gallery li button").nth(index)


def exported(missions):
    options = ["--format", "geojson", "--only", "all"]
    text = subprocess.check_output([sarspot, "export", *missions.split(), *options])
    return [feature["properties"] for feature in json.loads(text)["features"]]


def downloaded(page, words):
    with page.expect_download() as download:
        page.click(f"#export button:has-text('{words}')")
    return Path(download.value.path()).read_bytes()


def disagreeing():
    serve("review south")
    ann, bo = open_as("Ann"), open_as("Bo")
    expect(ann.locator("#lookers")).to_have_text("Bo is looking")
    bo.context.set_offline(True)
    bo.keyboard.press("d")
    ann.keyboard.press("c")
    expect(ann.locator("#saved")).to_have_text("Saved")
    bo.context.set_offline(False)
    expect(card(bo, 0)).to_contain_text("confirmed, DISPUTED")
    expect(ann.locator("#history")).to_contain_text("Bo: dismissed")
    expect(ann.locator("#title")).to_contain_text(": confirmed")
    card(bo, 0).click()
    expect(bo.locator("#history")).to_contain_text("Ann: confirmed")
    for page in (ann, bo):
        page.keyboard.press("n")
    for letters in zip("red hat", "a stump", strict=True):
        for page, letter in zip((ann, bo), letters, strict=True):
            page.keyboard.type(letter)
    expect(ann.locator("#history")).to_contain_text("Bo: a stump")
    expect(bo.locator("#history")).to_contain_text("Ann: red hat")
    bo.click("[data-verdict=dismissed]")
    expect(ann.locator("#history")).to_contain_text(
        re.compile("Bo: dismissed.*Bo: dismissed", re.S)
    )
    card(bo, 0).click()
    for page in (ann, bo):
        expect(page.locator("#title")).to_contain_text(": confirmed, DISPUTED")
    expect(ann.locator("#note")).to_have_value("red hat")
    ann.select_option("#filter", "disputed")
    expect(ann.locator("#gallery li")).to_have_count(1)
    assert sorted(exported("south")[0]["note"].split("\n")) == ["Ann: red hat", "Bo: a stump"]


def undoing() -> None:
    serve("review south")
    ann, bo = open_as("Ann"), open_as("Bo")
    for index, is_offline in enumerate((False, True)):
        for page in (ann, bo):
            card(page, index).click()
        bo.context.set_offline(is_offline)
        bo.keyboard.press("d")
        if not is_offline:
            expect(card(ann, index)).to_contain_text("dismissed")
        ann.keyboard.press("c")
        expect(card(bo if not is_offline else ann, index)).to_contain_text("confirmed")
        bo.keyboard.press("u")
        bo.context.set_offline(False)
        expect(ann.locator("#history")).to_contain_text("Bo: verdict withdrawn")
        for page in (ann, bo):
            expect(card(page, index).locator(".verdict")).to_have_text("confirmed")

    # Bo's Undo must not sign Ann's confirmation with his name.
    bo.keyboard.press("d")
    bo.keyboard.press("u")
    expect(ann.locator("#history")).to_contain_text(re.compile("withdrawn.*withdrawn", re.S))
    expect(ann.locator("#history")).not_to_contain_text("Bo: confirmed")

    # A new tab has none of the last one's storage, and someone else may sit down at the laptop.
    ann.evaluate("sessionStorage.clear(), localStorage.clear()")
    ann.reload()
    for name, verdict in (("Cy", "confirmed"), ("Ann", "unreviewed")):
        ann.fill("#name", name)
        ann.wait_for_timeout(800)
        ann.locator("#withdraw").dispatch_event("click")
        expect(ann.locator("#title")).to_contain_text(f"rank 2: {verdict}")
    expect(bo.locator("#counts")).to_have_text("4 unreviewed, 1 confirmed, 0 dismissed")


def on_the_ground() -> None:
    serve("review south")
    ann, bo = open_as("Ann"), open_as("Bo", is_phone=True)
    ann.select_option("#field-state", "team-sent")
    expect(bo.locator("#field-state")).to_have_value("team-sent")
    bo.tap("[data-verdict=dismissed]")
    expect(ann.locator("#dispute")).to_have_text("It was dismissed, but stays open: team sent.")
    for page in (ann, bo):
        expect(card(page, 0).locator(".verdict")).to_have_text("team sent")
        expect(page.locator("#counts")).to_contain_text("0 dismissed")
    ann.select_option("#field-state", "checked-on-foot")
    expect(card(bo, 0).locator(".verdict")).to_have_text("dismissed, checked on foot")
    assert exported("south")[0]["field_state"] == "checked-on-foot"


def other_views() -> None:
    serve("review south")
    page, (first, *_) = open_as("Ann"), exported("south")
    expect(page.locator("#title")).to_contain_text("rank 1")

    def answer(route: Route) -> None:
        *_, uid, _, alert_id, _ = route.request.url.split("/")
        view = {"uid": uid, "frame": "scene.jpg", "taken_s": None, "box": [90, 90, 130, 130]}
        view |= {"is_detected": False, "found_by": "content", "up": None}
        views = [view | {"frame_id": frame_id} for frame_id in (99, 1)]
        route.fulfill(json=views, status=200 if int(alert_id) == first["id"] else 500)

    page.route("**/views", answer)
    page.reload()
    pictures = page.locator("#views img")
    expect(pictures).to_have_count(2)
    expect(page.locator("#views .tile").first).to_contain_text("no picture")
    expect(pictures.last).not_to_have_js_property("naturalWidth", 0)
    pictures.first.click()
    expect(page.locator("#caption")).to_contain_text("Only the crop")
    with page.expect_response("**/views"):
        page.keyboard.press("d")
    expect(page.locator("#no-views")).to_contain_text("could not be loaded")
    page.keyboard.press("c")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [alert["verdict"] for alert in exported("south")[:2]] == ["dismissed", "confirmed"]


def lose_answer(route: Route) -> None:
    """The server stores the change, and the page never hears so."""
    route.fetch()
    route.abort()


def at_random():
    serve("review south")
    pages, choice = {name: open_as(name) for name in ("Ann", "Bo")}, random.Random(17).choice
    verdicts, undoable, notes = {name: [] for name in pages}, {name: [] for name in pages}, {}
    device = pages["Bo"].context
    for step in range(200):
        if step == 10:
            pages["Ann"].route("**/verdict", lose_answer, times=6)
        if step == 60:
            device.set_offline(True)
        if step == 110:
            expect(pages.pop("Bo").locator("#trouble")).to_contain_text("NOT SAVED")
            device.pages[0].close()
        if step == 140:
            device.set_offline(False)
            pages["Bo"], undoable["Bo"] = open_as("Bo", device=device), []
        name, index, key = choice(list(pages)), choice(range(5)), choice("cdnu")
        page = pages[name]
        card(page, index).dispatch_event("click")
        page.keyboard.press(key)
        if key == "n":
            page.keyboard.press("End")
            page.keyboard.insert_text(f"<{step}>")
            page.keyboard.press("Escape")
            notes[name, index] = notes.get((name, index), "") + f"<{step}>"
        elif key != "u":
            undoable[name].append((index, dict(verdicts[name]).get(index, "unreviewed")))
            verdicts[name].append((index, {"c": "confirmed", "d": "dismissed"}[key]))
        elif undoable[name]:
            verdicts[name].append(undoable[name].pop())
    for page in pages.values():
        expect(page.locator("#saved")).to_have_text("Saved")

    alerts, database = exported("south"), sqlite3.connect("south/mission.db")
    for name, pressed in verdicts.items():
        sql = "SELECT alert_id, verdict FROM statements WHERE reviewer = ? AND verdict NOT NULL"
        stored = database.execute(f"{sql} ORDER BY given_s", [name]).fetchall()
        for index, alert in enumerate(alerts):
            on_alert = [verdict for alert_id, verdict in stored if alert_id == alert["id"]]
            assert on_alert == [verdict for at, verdict in pressed if at == index], (name, index)
    for (name, index), note in notes.items():
        assert f"{name}: {note}" in alerts[index]["note"].split("\n")
    for page in pages.values():
        for index, alert in enumerate(alerts):
            held = {dict(pressed).get(index) for pressed in verdicts.values()}
            standing = [verdict for verdict in ("confirmed", "dismissed") if verdict in held]
            assert alert["verdict"] == [*standing, "unreviewed"][0]
            assert alert.get("is_disputed", False) == ({"confirmed", "dismissed"} <= held)
            words = alert["verdict"] + ", DISPUTED" * alert.get("is_disputed", False)
            card(page, index).dispatch_event("click")
            expect(card(page, index).locator(".verdict")).to_have_text(words)
            expect(card(page, index).locator(".note")).to_have_text(alert["note"])


def quick_fingers():
    server = serve("review south")
    page, phone = open_as("Ann"), open_as("Bo", is_phone=True)
    title = page.locator("#title")
    page.select_option("#filter", "unreviewed")
    expect(title).to_contain_text("rank 1: unreviewed")
    for key in "dddun":
        page.keyboard.press(key)
    expect(title).to_contain_text("rank 3: unreviewed")
    page.keyboard.type("by the\ncedar, under a duck")
    page.keyboard.press("Escape")
    page.keyboard.press("u")
    expect(title).to_contain_text("rank 2: unreviewed")
    expect(page.locator("#counts")).to_have_text("4 unreviewed, 0 confirmed, 1 dismissed")
    expect(card(page, 1)).to_contain_text("cedar, under a duck")

    page.select_option("#filter", "confirmed")
    expect(page.locator("#gallery li")).to_have_count(0)
    card(phone, 3).tap()
    box = phone.locator("[data-verdict=dismissed]").bounding_box()
    phone.wait_for_timeout(800)
    for _ in range(2):
        phone.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    expect(phone.locator("#title")).to_contain_text("rank 5: unreviewed")
    phone.tap("[data-verdict=confirmed]")
    expect(card(page, 0)).to_contain_text("confirmed")
    expect(page.locator("#counts")).to_have_text("2 unreviewed, 1 confirmed, 2 dismissed")

    page.select_option("#filter", "")
    card(page, 1).click()
    link = page.url
    card(page, 2).click()
    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    expect(title).to_contain_text("rank 3")
    page.go_back()
    expect(title).to_contain_text("rank 2")
    expect(open_page(link).locator("#title")).to_contain_text("rank 2")

    go(page, "Debrief")
    expect(page.locator("#unplaced")).to_contain_text("have no position: 3")
    table = downloaded(page, "CSV")
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert table.startswith(b"\xef\xbb\xbf") and [row["rank"] for row in rows] == ["2", "3", "5"]
    page.select_option("#only", "all")
    assert len(json.loads(downloaded(page, "for CalTopo"))["features"]) == 5
    page.go_back()
    expect(page.locator("#only")).to_be_hidden()

    kill(server)
    serve("review twin")
    expect(page.locator("#names")).to_have_text("twin")
    expect(page.locator("#counts")).to_have_text("5 unreviewed, 0 confirmed, 0 dismissed")


def all_pictures():
    """The test checks the alert that this adds in the middle of the second photo."""
    serve("review north")
    page = open_as("Ann")
    progress = page.locator("#progress")
    expect(page.locator("#gallery li")).to_have_count(4)
    page.keyboard.press("b")
    wait_for_picture(page, "#photo canvas")
    for key in "dl":
        page.keyboard.press(key)
    expect(progress).to_have_text("Picture 2 of 10, not looked through. Done: 1.")
    expect(page.locator("#caption")).to_contain_text("Click on a person")
    page.click("#photo canvas")
    page.keyboard.type("a sleeve, cut")
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_contain_text("added to the list")
    expect(progress).to_have_text("Picture 2 of 10, not looked through. Done: 1.")
    page.go_back()
    expect(page.locator("#photo")).to_be_hidden()
    expect(page.locator("#counts")).to_have_text("4 unreviewed, 1 confirmed, 0 dismissed")
    expect(card(page, 4)).to_contain_text("PERSON #R1added, ")

    other = open_as("Bo")
    other.click("#browse")
    expect(other.locator("#progress")).to_have_text("Picture 2 of 10, not looked through. Done: 1.")
    page.keyboard.press("b")
    wait_for_picture(page, "#photo canvas")
    page.click("#earlier")
    page.click("#looked")
    expect(other.locator("#progress")).to_contain_text("Done: 0.")
    other.keyboard.press("Escape")
    go(other, "Map")
    expect(other.locator("#legend")).to_contain_text("Searched")
    other.click("#spot")
    other.click("#map canvas")
    expect(other.locator("#caption")).to_contain_text("Click on a person")
    assert 2 <= int(other.inner_text("#progress").split()[3].strip(",")) <= 8


def weak_detections():
    serve("review strict")
    page = open_as("Ann")
    expect(page.locator("#counts")).to_have_text("0 unreviewed, 0 confirmed, 0 dismissed")
    page.select_option("#threshold", "0.2")
    detections = page.locator("#weak button")
    expect(detections).to_have_count(5)
    expect(detections.first.locator("img")).not_to_have_js_property("naturalWidth", 0)
    for index, note in ((0, "a boot"), (0, ""), (1, "")):
        detections.nth(index).click()
        page.fill("#add [name=note]", note)
        page.click("text=Add alert")
        expect(page.locator("#caption")).to_contain_text("added to the list")
        page.keyboard.press("Escape")
    expect(page.locator("#counts")).to_have_text("0 unreviewed, 2 confirmed, 0 dismissed")
    page.keyboard.press("u")
    expect(page.locator("#title")).to_contain_text("#R2, rank 2: unreviewed")

    # Confirming what is confirmed is a step too, so Undo goes no further back than that.
    page.keyboard.press("c")
    card(page, 0).click()
    for key in "cu":
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("Saved")
    said = [(alert["verdict"], alert["note"]) for alert in exported("strict")]
    assert said == [("confirmed", "a boot"), ("confirmed", "")], said


def without_the_server():
    serve("review south")
    page = open_as("Ann")
    page.route("**/crops/*", lambda route: route.abort())
    page.reload()
    expect(page.locator("#no-picture")).to_contain_text("has not loaded")
    page.keyboard.press("d")
    expect(page.locator("#notice")).to_contain_text("cannot be dismissed")
    expect(page.locator("#counts")).to_contain_text("0 dismissed")
    page.unroute("**/crops/*")
    wait_for_crop(page)
    page.keyboard.press("d")
    expect(page.locator("#counts")).to_contain_text("1 dismissed")

    go(page, "Debrief")
    page.route(
        "**/export/gpx*", lambda route: route.fulfill(status=500, body="no room; give --out")
    )
    page.click("text=GPX, for")
    expect(page.locator("#notice-words")).to_have_text("No room.")
    page.click("#show-debrief")
    expect(page.locator("#paper-title")).to_contain_text("No frame could be placed")


def sweeping():
    serve("review south")
    page = open_as("Ann")
    page.keyboard.press("g")
    tiles = page.locator("#sweep-tiles .tile")
    expect(tiles).to_have_count(5)
    # The strongest starts as kept.
    tiles.first.click()
    page.wait_for_timeout(800)
    page.get_by_role("button", name="Dismiss the other 3").click()
    expect(tiles).to_have_count(0)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [alert["verdict"] for alert in exported("south")] == [
        "unreviewed",
        *3 * ["dismissed"],
        "unreviewed",
    ]
    page.keyboard.press("u")
    expect(tiles).to_have_count(3)
    expect(page.locator("#counts")).to_contain_text("0 dismissed")


def in_flight():
    radio = free_port(socket.SOCK_DGRAM)

    def receive(out):
        return serve(f"ground --link udpin:127.0.0.1:{radio} --out {out}")

    def fly(source, out, system):
        link = f"--link udpout:127.0.0.1:{radio} --bytes-per-s 5000 --system-id {system}"
        return start(f"fly --source {source} --out {out} --fps 20 {link}")

    ground = receive("ground")
    page, phone = open_as("Ann"), open_as("Bo", is_phone=True)
    aircraft, title = page.locator("#aircraft"), page.locator("#title")
    page.select_option("#filter", "unreviewed")
    flying = [fly("card", "first", 1)]
    expect(page.locator("#gallery li img[data-url$=thumbnail]")).to_have_count(4)
    card(page, 3).click()
    page.keyboard.press("n")
    page.keyboard.type("half a")
    chosen, position = page.url, page.inner_text("#copy-position")
    buttons = phone.locator("#verdicts").bounding_box()
    phone.locator("#end").scroll_into_view_if_needed()
    flying.append(fly("scene", "second", 2))
    expect(page.locator("#gallery li")).to_have_count(9)
    page.keyboard.type(" note")
    assert (page.url, page.inner_text("#copy-position")) == (chosen, position)
    expect(card(page, 3)).to_contain_text("half a note")
    expect(title).to_contain_text(re.compile(r"#\d"))
    expect(card(page, 8)).to_contain_text("#B")
    expect(card(page, 8)).to_contain_text("not seen yet")
    expect(phone.locator("#new")).to_contain_text("8 new: ")
    phone.locator("#end").scroll_into_view_if_needed()
    for part in ("#new", "#aircraft"):
        expect(phone.locator(part)).to_be_in_viewport()
    assert phone.locator("#verdicts").bounding_box() == buttons
    assert [alert["note"] for alert in exported("ground") if alert["note"]] == ["half a note"]

    flying += [fly("-", out, 3) for out in ("third", "fourth")]
    expect(aircraft).to_contain_text("Aircraft 3 is TWO AIRCRAFT")
    for process in flying:
        kill(process)
    page.click("#larger")
    expect(page.locator("#larger-trouble")).to_contain_text("No larger picture has come")
    ground.send_signal(signal.SIGSTOP)
    expect(aircraft).to_contain_text("does not answer", timeout=6000)
    kill(ground)
    ground = receive("ground")
    phone.reload()
    expect(phone.locator("#aircraft p", has_text="Aircraft 3").first).to_contain_text("SILENT")
    for line in phone.locator("#aircraft p").all():
        expect(line).to_be_in_viewport(ratio=1)

    kill(ground)
    page.keyboard.press("c")
    page.evaluate(COUNT_TONES)
    receive("elsewhere")
    expect(page.locator("#trouble")).to_contain_text("no longer served")
    expect(aircraft).to_contain_text("No aircraft has been heard yet")
    fly("scene", "fifth", 1)
    expect(page.locator("#gallery li")).to_have_count(5)
    assert page.evaluate("alertTones") > 0
    wait_for_crop(page)
    page.keyboard.press("d")
    expect(phone.locator("#counts")).to_have_text("4 unreviewed, 0 confirmed, 1 dismissed")
    page.click("#give-up")
    expect(page.locator("#trouble")).to_be_hidden()


def printed():
    page = open_page(Path("report.html").absolute().as_uri())
    boxes = [label.bounding_box() for label in page.locator(".labels text").all()]
    assert len(boxes) >= 18
    for one, other in combinations(boxes, 2):
        sides = (("x", "width"), ("y", "height"))
        shared = (
            min(one[a] + one[b], other[a] + other[b]) - max(one[a], other[a]) for a, b in sides
        )
        assert min(shared) < 3, (one, other)
    picture, mark = (page.locator(f"figure {tag}").first.bounding_box() for tag in ("img", "span"))
    assert picture["x"] < mark["x"] < mark["x"] + mark["width"] < picture["x"] + picture["width"]


scenario, sarspot = sys.argv[1:]
port = free_port(socket.SOCK_STREAM)
with ExitStack() as running, devices() as open_page:
    globals()[scenario]()
