"""Opens the review page in Chromium, and fails if it throws or asks anything of another host."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
LAPTOP = {"viewport": {"width": 1366, "height": 657}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
COLOURS_ON = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size;
}"""
COUNT_TONES = """() => {
  const start = OscillatorNode.prototype.start;
  window.alertTones = 0;
  OscillatorNode.prototype.start = function (when) {
    alertTones += this.frequency.value === 880;
    start.call(this, when);
  };
}"""


def wait_for_picture(page, canvas):
    """A photo has thousands of colours, and lines and labels have hundreds."""
    for _ in range(200):
        if page.locator(canvas).evaluate(COLOURS_ON) > 4000:
            return
        page.wait_for_timeout(100)
    raise AssertionError(f"{canvas} shows no picture")


def go(page, tab):
    page.locator("#tabs").get_by_role("button", name=tab).click()


def wait_for_crop(page):
    """An alert cannot be dismissed before then."""
    expect(page.locator("#crop")).to_have_attribute("src", re.compile("blob:"))


@contextmanager
def devices():
    """Gives a function that opens an address on a device of its own, or on the one given."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        faults = []

        def open_page(url, is_phone=False, device=None):
            def check(request):
                if not request.url.removeprefix("blob:").startswith(
                    url.split("?")[0].split("#")[0]
                ):
                    faults.append(request.url)

            screen = PHONE if is_phone else LAPTOP
            device = device or browser.new_context(permissions=["clipboard-read"], **screen)
            page = device.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog.message))
            page.on("request", check)
            page.goto(url)
            return page

        try:
            yield open_page
        finally:
            assert not faults, faults
