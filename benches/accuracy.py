"""Scores a model on folders with a truth.jsonl: as they are, by kind of person, and spoilt.

Run it with the training environment's Python, which has OpenCV.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from common import SARSPOT
from numpy.typing import NDArray

Picture = NDArray[Any]
SIZES_PX = [(0, 30), (30, 50), (50, 100), (100, 10_000)]
SCORE_BANDS = [0.3, 0.5, 0.7, 0.85, 0.95, 1.01]
EFFORTS = ["quick", "thorough"]
ALERTS = ["--rank=peak", "--threshold=0.3"]


def exposed(factor: float) -> Callable[[Picture], Picture]:
    """As if `factor` times the light had reached the sensor, through the sRGB curve."""
    level = np.arange(256) / 255
    light = factor * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    level = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return lambda picture: cv2.LUT(picture, np.clip(255 * level + 0.5, 0, 255).astype(np.uint8))


def recompressed(picture: Picture) -> Picture:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def flattened(picture: Picture) -> Picture:
    """About as ffmpeg's `eq=contrast=0.55:saturation=0.45` does."""
    planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)
    gains = np.array([0.55, 0.45, 0.45])
    planes = cv2.transform(planes, np.c_[np.diag(gains), 128 * (1 - gains)])
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


TURNED = "Turned 90°"
CHANGES: dict[str, Callable[[Picture], Picture]] = {
    "Half the light": exposed(0.5),
    "Double the light": exposed(2),
    "Haze": lambda picture: cv2.convertScaleAbs(picture, alpha=0.55, beta=0.45 * 215),
    "A flat colour profile": flattened,
    "3 px of motion blur": lambda picture: cv2.blur(picture, (3, 1)),
    "JPEG quality 60": recompressed,
    TURNED: lambda picture: cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE),
}


def evaluate(folder: Path, frames: list[Any], *options: str | Path) -> Any:
    (folder / "truth.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    command = [SARSPOT, "eval", "--truth", folder, "--min-area-ratio=0", "--json", *options]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def changed(frame: Any, source: Path, folder: Path, change: str) -> Any:
    picture = np.asarray(cv2.imread(str(source / frame["frame"])))
    name = f"{frame['frame']}.tiff"
    cv2.imwrite(str(folder / name), CHANGES[change](picture), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    people = frame["detections"]
    if change == TURNED:
        edges = (person["box"] for person in people)
        turned = (
            [len(picture) - bottom, left, len(picture) - top, right]
            for left, top, right, bottom in edges
        )
        people = [person | {"box": box} for person, box in zip(people, turned, strict=True)]
    return {"frame": name, "detections": people}


def only_of_size(frame: Any, least_px: int, most_px: int) -> Any:
    def marked(person: Any) -> Any:
        left, top, right, bottom = person["box"]
        is_other = not least_px <= max(right - left, bottom - top) < most_px
        return person | {"difficult": is_other or person.get("difficult", False)}

    return frame | {"detections": [marked(person) for person in frame["detections"]]}


def recall_in_words(found: Any) -> str:
    low, high = (found["interval_95"] or {}).get("recall", (0, 1))
    return f"{found['tp']} of {found['tp'] + found['fn']} ({low:.2f} to {high:.2f})"


def report_alerts(folder: Path, frames: list[Any], scan: Path) -> None:
    def alerts(own: list[Any], *options: str) -> Any:
        return evaluate(folder, own, "--labelled-only", "--detections", scan, *ALERTS, *options)

    found = alerts(frames)
    print(f"  Alerts find {recall_in_words(found)}, with {found['fp']} false")
    for least_px, most_px in SIZES_PX:
        sized = [only_of_size(frame, least_px, most_px) for frame in frames]
        if any(not person["difficult"] for frame in sized for person in frame["detections"]):
            print(f"  From {least_px} px: {recall_in_words(alerts(sized))}")
    # A photo's name, up to its first number, says where it was taken.
    sites = [re.split(r"\d", frame["frame"])[0] for frame in frames]
    for site in sorted(set(sites)):
        own = [frame for frame, at in zip(frames, sites, strict=True) if at == site]
        if any(frame["detections"] for frame in own):
            found = alerts(own)
            print(
                f"  {site}: {recall_in_words(found)}, with {found['fp']} false in {len(own)} photos"
            )


def report_bands(folder: Path, frames: list[Any], scan: Path) -> None:
    """A box on a group is one alert, though it finds several people."""
    lines = map(json.loads, (scan / "detections.jsonl").read_text().splitlines())
    peaks = np.array([box["peak"] for line in lines for box in line["detections"]])
    options = ["--detections", str(scan), "--rank=peak"]
    false = [
        evaluate(folder, frames, *options, f"--threshold={least}")["fp"] for least in SCORE_BANDS
    ]
    for index, count in enumerate(np.histogram(peaks, SCORE_BANDS)[0]):
        people = count - (false[index] - false[index + 1])
        print(f"  Scores from {SCORE_BANDS[index]}: {people} of {count} are people")


def report(source: Path, model: str, changes: list[str]) -> None:
    frames = [json.loads(line) for line in (source / "truth.jsonl").read_text().splitlines()]
    with TemporaryDirectory() as name:
        folder, aps = Path(name, "photos"), {}
        folder.mkdir()
        searches = {effort: [f"--model={model}", f"--effort={effort}"] for effort in EFFORTS}
        for effort, search in searches.items():
            scan = Path(name, effort)
            subprocess.run(
                [SARSPOT, "scan", source, "--out", scan, *search], capture_output=True, check=True
            )
            plain = evaluate(folder, frames, "--detections", scan)
            aps[effort], (low, high) = plain["ap"], plain["interval_95"]["ap"]
            print(f"{source.name}, {effort}: AP {plain['ap']:.3f} ({low:.2f} to {high:.2f})")
            print(f"  Among the candidates: {recall_in_words(plain)}")
            report_alerts(folder, frames, scan)
            report_bands(folder, frames, scan)
        for change in changes:
            copies = [changed(frame, source, folder, change) for frame in frames]
            for effort, search in searches.items():
                ap = evaluate(folder, copies, *search)["ap"]
                print(f"{change}, {effort}: AP {ap:.3f} ({ap - aps[effort]:+.3f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", default="rgb")
    parser.add_argument("--unspoilt", action="store_true", help="leave out the spoilt copies")
    args = parser.parse_args()
    for folder in args.folders:
        report(folder, args.model, [] if args.unspoilt else list(CHANGES))


if __name__ == "__main__":
    main()
