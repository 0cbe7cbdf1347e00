"""Compares the search of a live 1080p video, which remembers what it has cleared, with a fresh one.

The video flies over a photo at 10 m/s, with a sensor's noise. `scan` searches each frame afresh.
"""

import argparse
import re
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

from common import SARSPOT, measure, multiply_adds_in, scan_log

SPEED_PX_S, CLIP_S, FPS = 10 / 0.025, 4.5, 30
SEARCH = ["--effort=quick", "--threads=1"]
UNITS_S = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def write_video(photo: Path, video: Path) -> None:
    still = f"scale=4000:3000,loop=-1:1,setpts=N/{FPS}/TB"
    view = f"crop=1920:1080:1000+20*sin(t):1900-{SPEED_PX_S}*t,format=yuv420p,noise=alls=4:allf=t"
    codec = f"-t {CLIP_S} -r {FPS} -preset veryfast -b:v 12M".split()
    measure("ffmpeg", "-nostdin", "-i", photo, "-vf", f"{still},{view}", *codec, video)


def cost_a_frame(log: str) -> tuple[float, float]:
    """Gives the multiply-adds and the seconds, with those of following the ground."""
    counts = multiply_adds_in(log)
    stages = re.findall(r"(?:first_pass: |second_look: |following=)([\d.]+)(\w+)", log)
    spent_s = sum(float(number) * UNITS_S[unit] for number, unit in stages)
    return sum(counts) / len(counts), spent_s / len(counts)


def live(video: Path, out: Path, fps: int) -> tuple[float, float]:
    flags = f"--source {video} --out {out} --listen 127.0.0.1:0 --fps {fps} --no-recording"
    command = [str(SARSPOT), "watch", *flags.split(), *SEARCH, "--verbose"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            lines = (line for line in watch.stderr or [] if re.search("following=|work=", line))
            return cost_a_frame("".join(islice(lines, 2 * int(fps * (CLIP_S - 1)))))
        finally:
            watch.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="of ground with nobody on it")
    parser.add_argument("--fps", type=int, nargs="+", default=[4, 10])
    args = parser.parse_args()
    costs = []
    for photo in args.photos:
        with tempfile.TemporaryDirectory() as scratch:
            write_video(photo, video := Path(scratch, "flight.mp4"))
            followed = [live(video, Path(scratch, str(fps)), fps) for fps in args.fps]
            costs.append([cost_a_frame(scan_log(video, *SEARCH)), *followed])
    (fresh_count, fresh_s), *others = (
        [sum(figures) / len(costs) for figures in zip(*way, strict=True)]
        for way in zip(*costs, strict=True)
    )
    print(
        f"Afresh: {fresh_count / 1e9:.1f} billion multiply-adds and {1e3 * fresh_s:.0f} ms a frame"
    )
    for fps, (count, spent_s) in zip(args.fps, others, strict=True):
        print(f"At {fps} a second: {count / fresh_count:.2f} and {spent_s / fresh_s:.2f} of those")


if __name__ == "__main__":
    main()
