"""Checks that a screen is fit to use. With SCREENSHOTS set to a folder, it also keeps a picture."""

import os
from itertools import combinations
from pathlib import Path

SERIOUS = """async () => (await axe.run(document, { iframes: false })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`)"""
CUT_OFF = """() => [...document.querySelectorAll("button, input, select, h2, h3, p, td")]
  .filter((part) => part.checkVisibility() && !part.closest("#tabs, #layers"))
  .filter((part) => part.getBoundingClientRect().right > innerWidth + 1
    || (part.matches("button") && part.scrollWidth > part.clientWidth + 1))
  .map((part) => part.outerHTML.slice(0, 200))"""
RECORD_LABELS = """() => {
  const { fillText, scale } = CanvasRenderingContext2D.prototype;
  const isMap = (pen) => pen.canvas.closest("#map");
  CanvasRenderingContext2D.prototype.scale = function (...factors) {
    if (isMap(this)) window.labels = [];
    scale.apply(this, factors);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    if (isMap(this)) labels.push({ text, x, y, width: this.measureText(text).width });
    fillText.call(this, text, x, y);
  };
}"""


def check_screen(page, name, axe):
    """Does so by day and by night."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Path(axe).read_text())
        page.evaluate(RECORD_LABELS)
    folder = os.environ.get("SCREENSHOTS")
    for theme in ("dark", "light"):
        page.evaluate("document.getElementById('theme').click()")
        if folder:
            page.wait_for_timeout(900)
            page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}-{theme}.png")
        faults = page.evaluate(SERIOUS) + page.evaluate(CUT_OFF)
        assert not faults, (name, theme, faults)
    assert "--" not in page.inner_text("body"), (name, page.inner_text("body"))
    for one, other in combinations(page.evaluate("window.labels ?? []"), 2):
        is_beside = abs(one["x"] - other["x"]) >= (one["width"] + other["width"]) / 2
        assert is_beside or abs(one["y"] - other["y"]) >= 11 or one["width"] < 10, (one, other)
