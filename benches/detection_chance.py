"""Compares the predicted probability of detection with the share of people who raise an alert.

Each labelled photo is spoilt in several ways, given a pose, and scanned. Its resolution is worked
out from the length of its people. Run it with the training environment's Python, which has OpenCV.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from common import SARSPOT
from copies import Picture, exposed

PERSON_CM = 160
# A narrow lens gives the whole picture much the same resolution and angle.
FOCAL_SIDES = 5.0


def dimmed(share: float) -> Callable[[Picture], Picture]:
    """A dim picture has the sensor's noise too."""

    def change(picture: Picture) -> Picture:
        noise = np.empty(picture.shape, np.int16)
        cv2.setRNGSeed(0)
        cv2.randn(noise, np.zeros(3), np.full(3, 2.0))
        return np.clip(exposed(share)(picture) + noise, 0, 255).astype(np.uint8)

    return change


def blurred(length_px: int) -> Callable[[Picture], Picture]:
    return lambda picture: cv2.blur(picture, (length_px, 1))


# Each has how many times higher it is flown, and what is done to the picture.
CHANGES: dict[str, tuple[float, Callable[[Picture], Picture]]] = {
    "As it is": (1, np.asarray),
    **{f"{times} times as high": (times, np.asarray) for times in (1.5, 2, 3)},
    **{f"{length} px of blur": (1, blurred(length)) for length in (5, 9, 15, 25)},
    **{f"1/{part} of the light": (1, dimmed(1 / part)) for part in (4, 16)},
    "Four times the light": (1, exposed(4)),
}


def with_pose(picture: Picture, cm_per_px: float, pitch_deg: float, number: int) -> bytes:
    """The pose is written as `sarspot fly` records one."""
    half = math.radians(pitch_deg) / 2
    range_m = FOCAL_SIDES * max(picture.shape) * cm_per_px / 100
    turn = [0, math.sin(half), 0, math.cos(half)]
    pose = {
        "place": {"lat": 46 + number / 100, "lon": 8},
        "place_error_m": 5,
        "heights": {"above_ground_m": range_m * -math.sin(2 * half)},
        "attitude": {"rotation": turn, "tilt_error_deg": 2, "heading_error_deg": 5},
    }
    capture = json.dumps({"pose": pose, "lens": {"focal": FOCAL_SIDES, "error": 0.04}})
    xmp = f"http://ns.adobe.com/xap/1.0/\0<rdf:RDF><s:SarspotCapture>{capture}</s:SarspotCapture>"
    segment = (xmp + "</rdf:RDF>").encode()
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
    return jpeg[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + jpeg[2:]


def is_found(box: list[float], line: Any) -> bool:
    alerts = (detection["box"] for detection in line["detections"] if detection["alert"])
    return any(a[0] < box[2] and box[0] < a[2] and a[1] < box[3] and box[1] < a[3] for a in alerts)


def means(pairs: list[tuple[bool, float]]) -> str:
    return " ".join(f"{mean(map(float, column)):.2f}" for column in zip(*pairs, strict=True))


def run(*arguments: str | Path) -> bytes:
    return subprocess.check_output([SARSPOT, *arguments], stderr=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photos with a truth.jsonl")
    parser.add_argument("--pitch", type=float, default=-90)
    parser.add_argument("--model", default="rgb")
    parser.add_argument("--every", type=int, default=1, help="use every Nth photo")
    parser.add_argument("--efforts", nargs="+", default=["quick", "thorough"])
    options = parser.parse_args()
    photos = []
    for line in (options.folder / "truth.jsonl").read_text().splitlines()[:: options.every]:
        frame = json.loads(line)
        people = [person["box"] for person in frame["detections"] if not person.get("difficult")]
        if people:
            length_px = median(max(box[2] - box[0], box[3] - box[1]) for box in people)
            picture = np.asarray(cv2.imread(str(options.folder / frame["frame"])))
            photos.append((picture, people, PERSON_CM / length_px))
    print(f"{sum(len(people) for _, people, _ in photos)} people, at", end=" ")
    print(f"{median(cm_per_px for *_, cm_per_px in photos):.1f} cm a pixel. Found, and predicted.")
    print("In brackets are the same for the people on ground that counts as searched.")

    for name, (times, change) in CHANGES.items():
        with TemporaryDirectory() as temporary:
            card = Path(temporary, "card")
            card.mkdir()
            for number, (picture, _, cm_per_px) in enumerate(photos):
                small = cv2.resize(picture, None, None, 1 / times, 1 / times, cv2.INTER_AREA)
                jpeg = with_pose(change(small), times * cm_per_px, options.pitch, number)
                (card / f"{number:03}.jpg").write_bytes(jpeg)
            cells = []
            for effort in options.efforts:
                out = Path(temporary, effort)
                run("scan", card, "--out", out, "--effort", effort, "--model", options.model)
                lines = map(json.loads, (out / "detections.jsonl").read_text().splitlines())
                pairs = [
                    (is_found([edge / times for edge in box], line), line.get("pod", 0))
                    for (_, people, _), line in zip(photos, lines, strict=True)
                    for box in people
                ]
                searched = [pair for pair in pairs if pair[1] > 0]
                cells.append(f"{effort} {means(pairs)} ({len(searched)}: {means(searched)})")
        print(f"{name:24}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
