"""Times the review page in Chromium, and the server's answers for 20 flights of 600 frames."""

import argparse
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import urlopen

from common import REPOSITORY, SARSPOT
from playwright.sync_api import Page, ViewportSize, sync_playwright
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
LAPTOP: ViewportSize = {"width": 1366, "height": 657}
FLIGHTS, FRAMES_A_FLIGHT, ALERTS_A_FLIGHT = 20, 600, 30
JUDGE_ALL = "INSERT INTO verdicts SELECT NULL, id, 'dismissed', 'a rock', 0 FROM alerts"
IDLE_POLLS = 500


def spread_footprints(database: sqlite3.Connection) -> None:
    for number, text in database.execute("SELECT id, footprint FROM frames").fetchall():
        footprint = text and json.dumps(moved(json.loads(text), number % 70 * 11, number // 70 * 8))
        database.execute("UPDATE frames SET footprint = ? WHERE id = ?", (footprint, number))
    database.commit()


def use(page: Page, url: str) -> str:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_function("() => document.querySelector('#crop[src]')")
    page.evaluate(PAINTED)
    opened_s = time.perf_counter() - start
    page.wait_for_function("() => document.querySelector('#legend').textContent")
    page.evaluate(PAINTED)
    mapped_s = time.perf_counter() - start
    page.select_option("#filter", "unreviewed")
    page.wait_for_timeout(3000)
    unreviewed = int(page.inner_text("#counts").split()[0])
    start = time.perf_counter()
    for _ in range(PRESSES):
        page.keyboard.press("d")
        page.evaluate(PAINTED)
    key_ms = 1e3 * (time.perf_counter() - start) / PRESSES
    if (judged := unreviewed - int(page.inner_text("#counts").split()[0])) != PRESSES:
        raise RuntimeError(f"{PRESSES} keys dismissed {judged} alerts")
    opening = f"opens in {opened_s:.2f} s, and has its coverage at {mapped_s:.2f} s"
    return f"{opening}; from a key to the next alert painted, {key_ms:.0f} ms"


def make_flight(folder: Path, frames: int, alerts: int, more_sql: str = "") -> Path:
    folder.mkdir()
    path = shutil.copy(REPOSITORY / "tests/fixtures/mission-1.db", folder / "mission.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(MORE_ALERTS.format(alerts) + MORE_PHOTOS.format(frames) + more_sql)
        database.execute("UPDATE mission SET uid = ?", [folder.name])
        spread_footprints(database)
    return folder


@contextmanager
def serving(*folders: Path) -> Iterator[tuple[str, int]]:
    """Gives the page's address and the server's process id."""
    command: list[str | Path] = [SARSPOT, "review", *folders, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(iter(server.stdout or [])).split()[1], server.pid
        finally:
            server.kill()


def time_page(folder: Path) -> None:
    for alerts in (50, 5000):
        flight = make_flight(folder / f"with-{alerts}", alerts, alerts)
        with serving(flight) as (url, _), sync_playwright() as playwright:
            chromium = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            print(f"{alerts} photos and alerts: {use(browser.new_page(viewport=LAPTOP), url)}")


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def answer_s(url: str) -> float:
    start = time.perf_counter()
    with urlopen(url) as response:
        response.read()
    return time.perf_counter() - start


def time_answers(folder: Path) -> None:
    flights = [
        make_flight(folder / f"flight-{number}", FRAMES_A_FLIGHT, ALERTS_A_FLIGHT, JUDGE_ALL)
        for number in range(FLIGHTS)
    ]
    with serving(*flights) as (url, pid):
        changed_s = []
        for flight in flights[:3]:
            with closing(sqlite3.connect(flight / "mission.db")) as database, database:
                database.execute("UPDATE alerts SET radius_m = radius_m + 1")
            changed_s.append(answer_s(f"{url}api/alerts"))
        unchanged_s = statistics.median(answer_s(f"{url}api/alerts") for _ in range(3))
        with urlopen(f"{url}api/changes") as response:
            poll = f"{url}api/changes?known={json.load(response)['progress']}"
        before_s = cpu_s(pid)
        for _ in range(IDLE_POLLS):
            answer_s(poll)
        poll_ms = 1e3 * (cpu_s(pid) - before_s) / IDLE_POLLS
    print(
        f"{FLIGHTS} flights of {FRAMES_A_FLIGHT} frames: the alerts come in"
        f" {statistics.median(changed_s):.3f} s after a change, and else in {unchanged_s:.3f} s;"
        f" an idle page's poll takes {poll_ms:.1f} ms of CPU"
    )


def main() -> None:
    parts = {"page": time_page, "answers": time_answers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name in [only] if only else parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
