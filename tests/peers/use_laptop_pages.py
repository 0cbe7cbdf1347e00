"""Usage: use_laptop_pages.py stream|own_stream|start URL

Watches a stream, or searches a card, in Chromium, as a volunteer would.
"""

import subprocess
import sys

from chromium import COUNT_TONES, devices, go, wait_for_picture
from playwright.sync_api import expect

HAS_BOX = """() => {
  const canvas = document.querySelector("#stream canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).includes(0xff00e6ff);
}"""


def stream(page):
    page.evaluate(COUNT_TONES)
    expect(page.locator("#aircraft")).to_contain_text("NO STREAM YET")
    page.click("#sound")
    expect(page.locator("#sound")).to_have_text("Sound is on")
    tones = page.evaluate("alertTones")
    address = page.locator("#addresses code").inner_text()
    push = "ffmpeg -v error -nostdin -re -stream_loop -1 -i clip.flv -c copy -f flv"
    for _ in range(2):
        with subprocess.Popen([*push.split(), address]) as sender:
            try:
                expect(page.locator("#stopped")).to_be_hidden()
                expect(page.locator(".card").first).to_be_visible()
                expect(page.locator("#aircraft")).to_contain_text("skipped")
                wait_for_picture(page, "#stream canvas")
                assert any(page.wait_for_timeout(100) or page.evaluate(HAS_BOX) for _ in range(300))
            finally:
                sender.kill()
        expect(page.locator("#aircraft")).to_contain_text("THE STREAM HAS STOPPED")
        expect(page.locator("#stopped")).to_be_visible()
    assert page.evaluate("alertTones") > tones
    picture, alerts = (page.locator(name).bounding_box() for name in ("#stream", "#gallery"))
    assert alerts["x"] + alerts["width"] <= picture["x"] and alerts["y"] == picture["y"]
    go(page, "Map")
    expect(page.locator("#map")).to_be_visible()


def start(page):
    """Stops the search of a card that was dropped on the program, and goes on with it."""
    job = page.locator("#search [data-job=scan]")
    expect(page.locator("#missions-folder")).to_contain_text("none yet")
    page.get_by_label("Name of the new mission").fill("Monday")
    page.get_by_role("button", name="Make the mission").click()
    expect(page.locator("#inputs")).to_contain_text("card")
    page.select_option("[name=colour]", "purple")
    page.click("#begin")
    expect(job).to_contain_text("of 40")
    job.get_by_role("button", name="Stop").click()
    expect(job).to_contain_text("The search was stopped")

    page.click("#go-home")
    expect(page.locator("#missions")).to_contain_text("UNFINISHED")
    page.get_by_role("button", name="Continue Monday").click()
    page.locator("#flights").get_by_role("button", name="Continue").click()
    expect(job).to_contain_text("40 of 40 files", timeout=120_000)
    expect(page.locator("#flights .chip")).to_have_text("searched")

    # A stream that cannot be searched must not pass for one in which nobody is seen.
    page.click("text=Watch a live stream")
    page.fill("#watch [name=source]", "missing.mp4")
    page.get_by_role("button", name="Start watching").click()
    expect(page.locator("#job-line")).to_contain_text("NOT BEING SEARCHED")
    page.click("#go-home")
    page.click("#quit")
    expect(page.locator("main")).to_contain_text("sarspot has stopped")


def own_stream(page):
    go(page, "Search")
    page.click("text=Watch a live stream")
    page.fill("#watch [name=source]", "rtmp://127.0.0.1:0/live")
    page.get_by_role("button", name="Start watching").click()
    stream(page)


scenario, url = sys.argv[1:]
with devices() as open_page:
    globals()[scenario](open_page(url))
