"""Pushes a 1080p stream to `sarspot watch` with its page open, and times each alert. Linux only.

A person appears once in every turn of the clip. The time runs from that frame's place in the
stream, counted from when the sender was started, until the page has the alert.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from math import inf
from pathlib import Path
from statistics import median
from threading import Thread
from typing import IO

from common import REPOSITORY, SARSPOT
from playwright.sync_api import sync_playwright

TURN_S, APPEARS_S, FPS = 20, 10, 30
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]
QUIET = ["--disable-background-networking", "--disable-component-update"]
NOTE_ALERTS = """() => {
  window.alertsS = [];
  const counts = document.querySelector("#counts");
  const note = () => {
    while (alertsS.length < parseInt(counts.textContent)) alertsS.push(Date.now() / 1000);
  };
  new MutationObserver(note).observe(counts, { childList: true });
}"""


def clip_of(scenery: Path) -> bytes:
    """The view swings over the ground and back, so that the turns join without a jump."""
    scene = REPOSITORY / "models/demo/synthetic-scene.jpg"
    still = f"loop=-1:1,setpts=N/{FPS}/TB"
    shown = f"between(t,{APPEARS_S},{APPEARS_S + 3})"
    graph = (
        f"[0]scale=3200:-2,crop=3200:1080,format=yuv420p,{still}[ground];"
        f"[1]crop=90:90:885:515[person];[ground][person]overlay=1500:500:enable='{shown}',"
        f"crop=1920:1080:640+600*sin(2*PI*t/{TURN_S}):0"
    )
    inputs = ["-i", str(scenery), "-i", str(scene), "-filter_complex", graph, "-r", str(FPS)]
    codec = f"-frames:v {TURN_S * FPS} -preset veryfast -tune zerolatency -b:v 6M -g 60 -f h264 -"
    return subprocess.check_output([*FFMPEG, *inputs, *codec.split()])


def send(pipe: IO[bytes], clip: bytes, turns: int) -> None:
    with pipe:
        for _ in range(turns):
            pipe.write(clip)


def memory_mb(pid: int) -> list[float]:
    """Gives sarspot's own, and that of its ffmpeg."""
    lists = (children.read_text() for children in Path(f"/proc/{pid}/task").glob("*/children"))
    statuses = (
        Path(f"/proc/{process}/status").read_text() for process in [pid, *" ".join(lists).split()]
    )
    return [
        int(kib) * 1024 / 1e6
        for status in statuses
        for kib in re.findall(r"VmRSS:\s*(\d+)", status)
    ]


def report(alerts_s: list[float], memories_mb: list[list[float]]) -> None:
    turns = len(memories_mb)
    appeared_s = [APPEARS_S + TURN_S * turn for turn in range(turns)]
    delays_s = [
        min((at - shown_s for at in alerts_s if at >= shown_s), default=inf)
        for shown_s in appeared_s
    ]
    print(f"{turns} people, {len(alerts_s)} alerts")
    part = max(1, turns // 6)
    for first in range(0, turns, part):
        part_s = delays_s[first : first + part]
        peaks = zip(*memories_mb[first : first + part], strict=False)
        memory = " and ".join(f"{max(each):.0f} MB" for each in peaks)
        delays = f"median {median(part_s):.2f} s, worst {max(part_s):.2f} s"
        print(f"From minute {first * TURN_S / 60:.0f}: {delays}; sarspot and ffmpeg {memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ground", type=Path, help="a photo of ground with nobody on it")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--fps", help="for `sarspot watch`, in place of its default")
    parser.add_argument("--after", type=Path, help="go on in a copy of this mission")
    options = parser.parse_args()
    clip, turns = clip_of(options.ground), 60 * options.minutes // TURN_S
    with tempfile.TemporaryDirectory() as out, sync_playwright() as playwright:
        if options.after:
            shutil.copytree(options.after, out, dirs_exist_ok=True)
        flags = f"--out {out} --listen 127.0.0.1:0 --source rtmp://127.0.0.1:0/live/drone"
        rate = ["--fps", options.fps] if options.fps else []
        command = [str(SARSPOT), "watch", *flags.split(), *rate]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
            try:
                lines = iter(watch.stdout or [])
                url, address = (next(lines).split()[-1] for _ in range(2))
                chromium = shutil.which("chromium")
                page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
                page.goto(url)
                page.evaluate(NOTE_ALERTS)
                push = f"-re -r {FPS} -probesize 32 -f h264 -i - -c copy -f flv {address}"
                start_s, memories_mb = time.time(), []
                with subprocess.Popen([*FFMPEG, *push.split()], stdin=subprocess.PIPE) as sender:
                    Thread(target=send, args=(sender.stdin, clip, turns)).start()
                    for turn in range(1, turns + 1):
                        page.wait_for_timeout(1e3 * (start_s + TURN_S * turn - 2 - time.time()))
                        memories_mb.append(memory_mb(watch.pid))
                    print(json.dumps(page.request.get(f"{url}api/changes").json()["live"]))
                report([alert_s - start_s for alert_s in page.evaluate("alertsS")], memories_mb)
            finally:
                watch.terminate()


if __name__ == "__main__":
    main()
