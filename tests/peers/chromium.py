"""Opens the review page in Chromium, and fails if it throws or asks anything of another host."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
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


@contextmanager
def devices():
    """Gives a function that opens an address on a device of its own."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        faults = []

        def open_page(url, is_phone=False):
            def check(request):
                if not request.url.startswith(url.split("?")[0].split("#")[0]):
                    faults.append(request.url)

            page = browser.new_page(permissions=["clipboard-read"], **PHONE if is_phone else {})
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog.message))
            page.on("request", check)
            page.goto(url)
            return page

        try:
            yield open_page
        finally:
            assert not faults, faults
