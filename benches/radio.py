"""Times alerts on a clear link: fly, serial, autopilot, serial, MAVProxy, and two receivers.

One receiver is `sarspot ground`, and the other is pymavlink as the pilot's ground station.
"""

import argparse
import contextlib
import json
import math
import queue
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from common import REPOSITORY, SARSPOT
from radio_rig import Autopilot, in_background, open_station

PATIENCE_S = 100
WIDTH, HEIGHT = 640, 480


def free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def frame(left: int, top: int) -> bytes:
    """A part of the synthetic scene, with fresh noise."""
    scene = REPOSITORY / "models/demo/synthetic-scene.jpg"
    view = f"crop={WIDTH}:{HEIGHT}:{left}:{top},noise=alls=2:allf=t"
    options = f"-v error -loop 1 -i {scene} -vf {view} -frames:v 1 -q:v 2 -f mjpeg -"
    return subprocess.check_output(["ffmpeg", *options.split()])


def off_track_m(place: dict[str, float], track: list[tuple[float, float]]) -> float:
    """From the line through the logged positions."""
    east_share = math.cos(math.radians(place["lat"]))
    points = [
        111_200 * complex(lat - place["lat"], east_share * (lon - place["lon"]))
        for lat, lon in track
    ]
    legs = [(a, b - a) for a, b in pairwise(points) if a != b]
    return min(abs(a + leg * min(1, max(0, -(a / leg).real))) for a, leg in legs)


def has_crop(database: Path, number: int) -> bool:
    """The page shows whatever this table holds, which is a preview at first."""
    if not database.exists():
        return False
    with contextlib.closing(sqlite3.connect(database)) as mission:
        found = mission.execute("SELECT 1 FROM crops WHERE sighting_id = ?", [number])
        return found.fetchone() is not None


class Rig:
    def __init__(self, stack: contextlib.ExitStack, sarspot: Path, log: Path) -> None:
        self.stack, self.autopilot = stack, Autopilot(log)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.texts: queue.Queue[tuple[float, str]] = queue.Queue()
        self.station = open_station()
        ports = [self.station.port.getsockname()[1], free_port()]
        outputs = " ".join(f"--out=udp:127.0.0.1:{port}" for port in ports)
        self.start(
            sys.executable,
            f"-m MAVProxy.mavproxy --master={self.autopilot.radio.path} --baudrate=57600 {outputs} "
            "--daemon --mav20 --default-modules=link --streamrate=-1",
        )
        ground = f"ground --link udpin:127.0.0.1:{ports[1]} --out ground --listen 127.0.0.1:0"
        self.start(sarspot, ground)
        link = f"serial:{self.autopilot.companion.path}:57600"
        fly = f"fly --source - --link {link} --out aircraft --fov 11 --hold-radius 0"
        self.aircraft = self.start(sarspot, fly, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.autopilot.start()
        in_background(self.watch_station)

    def start(self, program: str | Path, options: str, **streams: int) -> Any:
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen([program, *options.split()], cwd=self.folder, **quiet | streams)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def watch_station(self) -> None:
        while message := self.station.recv_match(type="STATUSTEXT", blocking=True):
            if message.get_srcComponent() == 191:
                self.texts.put((time.monotonic(), message.text))

    def await_text(self, start: str) -> tuple[float, str]:
        while not (heard := self.texts.get(timeout=PATIENCE_S))[1].startswith(start):
            pass
        return heard

    def show(self, jpeg: bytes) -> None:
        self.aircraft.stdin.write(jpeg)
        self.aircraft.stdin.flush()

    def raise_alert(self, number: int, jpeg: bytes, between: list[bytes]) -> dict[str, Any]:
        shown_s = time.monotonic()
        self.show(jpeg)
        text_s, text = self.await_text(f"PERSON #{number} ")
        crop = self.folder / f"ground/aircraft-1-flight-1/crops/{number:04}.jpg"
        preview_s = math.inf
        for step in range(50 * PATIENCE_S):
            if preview_s == math.inf and has_crop(crop.parent.with_name("mission.db"), number):
                preview_s = time.monotonic() - shown_s
            if crop.exists() and crop.stat().st_size:
                break
            if step % 25 == 0:
                self.show(between[step // 25 % 2])
            time.sleep(0.02)
        thumbnail_s = time.monotonic() - shown_s
        lines = (self.folder / "aircraft/detections.jsonl").read_text().splitlines()
        record = json.loads(next(line for line in lines if f'"alert_id":{number},' in line))
        return {
            "text": text,
            "text_s": text_s - shown_s,
            "preview_s": preview_s,
            "thumbnail_s": thumbnail_s,
            "thumbnail_bytes": crop.stat().st_size,
            "off_track_m": off_track_m(record["camera"], self.autopilot.track),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a .tlog of system 1 that starts in flight")
    parser.add_argument("--alerts", type=int, default=10)
    parser.add_argument("--sarspot", type=Path, default=SARSPOT)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    person, nobody = frame(620, 320), [frame(500, 0), frame(800, 600)]
    with contextlib.ExitStack() as stack:
        rig = Rig(stack, args.sarspot, args.log)
        rig.await_text("SARSPOT")
        time.sleep(5)
        alerts = [rig.raise_alert(number + 1, person, nobody) for number in range(args.alerts)]
        stop_s = time.monotonic()
        rig.aircraft.terminate()
        rig.aircraft.wait()
        stop_s = time.monotonic() - stop_s
    sent = rig.autopilot.companion_sent
    busiest = max(sum(size for at, size in sent if start <= at < start + 5) for start, _ in sent)
    if args.json:
        return print(json.dumps({"alerts": alerts, "commands": sorted(rig.autopilot.commands)}))
    for key in ("text_s", "preview_s", "thumbnail_s", "thumbnail_bytes", "off_track_m"):
        values = sorted(alert[key] for alert in alerts)
        print(f"{key}: median {values[len(values) // 2]:.2f}, worst {values[-1]:.2f}")
    print(f"Busiest 5 s: {busiest / 5:.0f} B/s. SIGTERM to exit: {stop_s:.2f} s.")


if __name__ == "__main__":
    main()
