"""Times the review page in Chromium, with 50 photos and alerts, and with 5,000 of each."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from common import REPOSITORY, SARSPOT
from playwright.sync_api import Page, sync_playwright
from searching import moved

QUIET = ["--disable-background-networking", "--disable-component-update"]
MORE_ALERTS = """
    WITH RECURSIVE ids(n) AS
        (SELECT max(id) + 1 FROM alerts UNION SELECT n + 1 FROM ids WHERE n < {})
    INSERT INTO alerts SELECT n, 1, 46.55 + n % 70 * 1e-4, 7.98 + n / 70 * 1e-4, 8, 'level-ground',
        'above-launch' FROM ids;
    INSERT INTO sightings (alert_id, frame_id, label, box, peak)
        SELECT id, 1, 'person', '[0,0,9,9]', 0.5 FROM alerts;
    INSERT OR IGNORE INTO crops SELECT id, (SELECT jpeg FROM crops) FROM sightings;
"""
MORE_PHOTOS = """
    WITH RECURSIVE ids(n) AS
        (SELECT max(id) + 1 FROM frames UNION SELECT n + 1 FROM ids WHERE n < {})
    INSERT INTO frames SELECT n, source_id, n, NULL, NULL, taken_s, outcome, camera_lat, camera_lon,
        heading, is_coarse, footprint, record FROM ids, frames WHERE id = 1;
    INSERT OR IGNORE INTO overviews SELECT id, (SELECT jpeg FROM overviews) FROM frames;
"""
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
PRESSES = 30


def spread_footprints(database: sqlite3.Connection) -> None:
    for number, text in database.execute("SELECT id, footprint FROM frames").fetchall():
        own = text and json.dumps(moved(json.loads(text), number % 70 * 11, number // 70 * 8))
        database.execute("UPDATE frames SET footprint = ? WHERE id = ?", (own, number))
    database.commit()


def use(page: Page, url: str) -> str:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_function("() => document.querySelector('#gallery li')")
    page.evaluate(PAINTED)
    opened_s = time.perf_counter() - start
    page.wait_for_function("() => document.querySelector('#searched').textContent")
    page.evaluate(PAINTED)
    mapped_s = time.perf_counter() - start
    page.wait_for_load_state("networkidle")
    start = time.perf_counter()
    for _ in range(PRESSES):
        page.keyboard.press("d")
        page.evaluate(PAINTED)
    key_ms = 1e3 * (time.perf_counter() - start) / PRESSES
    opening = f"opens in {opened_s:.2f} s, and has its coverage at {mapped_s:.2f} s"
    return f"{opening}; from a key to the next alert painted, {key_ms:.0f} ms"


def main() -> None:
    for alerts in (50, 5000):
        with tempfile.TemporaryDirectory() as mission, sync_playwright() as playwright:
            path = shutil.copy(
                REPOSITORY / "tests/fixtures/mission-1.db", Path(mission, "mission.db")
            )
            with closing(sqlite3.connect(path)) as database:
                database.executescript(MORE_ALERTS.format(alerts) + MORE_PHOTOS.format(alerts))
                spread_footprints(database)
            command = [str(SARSPOT), "review", mission, "--listen", "127.0.0.1:0"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    url = next(iter(server.stdout or [])).split()[1]
                    chromium = shutil.which("chromium")
                    browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
                    print(f"{alerts} photos and alerts: {use(browser.new_page(), url)}")
                finally:
                    server.kill()


if __name__ == "__main__":
    main()
