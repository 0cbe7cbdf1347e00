"""Flies a folder of photos round and round with the radio dead, and follows memory. Linux only."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

from common import SARSPOT, jpegs_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=jpegs_in)
    parser.add_argument("--frames", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as alerts:
        options = f"fly --source - --link serial:{out}/no-radio:57600 --record-mb 200 --out {out}"
        fly = subprocess.Popen(
            [SARSPOT, *options.split()], stdin=subprocess.PIPE, stdout=alerts, bufsize=0
        )
        assert fly.stdin
        while not (lines := Path(out, "detections.jsonl")).exists():
            time.sleep(0.1)
        searched = lines.open()
        for frame in range(1, args.frames + 1):
            # Two ahead of what is stored: the search is never idle, and none is passed over.
            fly.stdin.write(args.photos[frame % len(args.photos)].read_bytes())
            while frame > 1 and not searched.readline().endswith("\n"):
                time.sleep(0.005)
            if frame % (args.frames // 10) == 0:
                status = Path(f"/proc/{fly.pid}/status").read_text()
                peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
                print(f"{frame} frames: peak {peak_mb:.0f} MB", flush=True)
        stop_s = time.monotonic()
        fly.terminate()
        status_code = fly.wait()
        print(f"SIGTERM to exit {status_code}: {time.monotonic() - stop_s:.2f} s")
        alerts.seek(0)
        print(f"{len(alerts.readlines())} alerts waited for the radio")


if __name__ == "__main__":
    main()
