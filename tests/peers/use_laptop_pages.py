"""Usage: use_laptop_pages.py stream|start URL

Uses the page of `sarspot watch` or of `sarspot start` in Chromium, as a volunteer would.
"""

import subprocess
import sys

from chromium import COUNT_TONES, devices, wait_for_picture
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
    page.click("#show-map")
    expect(page.locator("#map")).to_be_visible()


def start(page):
    expect(page.locator("#inputs")).to_contain_text("empty")
    page.click("#begin")
    expect(page.locator("#job-state")).to_contain_text("FAILED")
    expect(page.locator("#job-lines")).to_contain_text("holds no photos or videos")

    page.click("#choose-card")
    page.locator("#folders button").first.click()
    page.get_by_role("button", name="<b>Kärtchen (a camera's card)").click()
    expect(page.locator("#picker h2")).to_contain_text("<b>Kärtchen")
    page.click("#take")
    expect(page.locator("#inputs")).to_contain_text("<b>Kärtchen")
    page.set_input_files("[name=area]", "Ridge.geojson")
    page.select_option("[name=colour]", "purple")
    page.fill("[name=name]", "Monday")
    page.click("#begin")
    expect(page.locator("#job-counts")).to_have_text("File 1 of 1. Alerts: 1.")
    with page.expect_popup() as opened:
        page.click("#review-job")
    review = opened.value
    review.click("[data-verdict=confirmed]")
    expect(review.locator("#saved")).to_have_text("Saved")
    review.close()
    expect(page.locator("#job-state")).to_have_text("The search is done.")
    expect(page.locator("#job-lines")).to_contain_text("Ridge")

    page.reload()
    page.get_by_label("Monday").check()
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Review the ticked missions").click()
    expect(opened.value.locator("#counts")).to_contain_text("1 confirmed")
    page.click("#quit")
    expect(page.locator("main")).to_contain_text("sarspot has stopped")


scenario, url = sys.argv[1:]
with devices() as open_page:
    globals()[scenario](open_page(url))
