"""Usage: accuracy.py FOLDER [MODEL]

Scores a model on a folder with a truth.jsonl: as it is, on spoilt copies, and by people's size.
Run it with the training environment's Python, which has OpenCV.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from common import SARSPOT
from numpy.typing import NDArray

Picture = NDArray[Any]
SIZES_PX = [(0, 50), (50, 75), (75, 100), (100, 10_000)]


def exposed(factor: float) -> Callable[[Picture], Picture]:
    """As if `factor` times the light had reached the sensor, through the sRGB curve."""
    level = np.arange(256) / 255
    light = factor * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    level = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return lambda picture: cv2.LUT(picture, np.clip(255 * level + 0.5, 0, 255).astype(np.uint8))


def recompressed(picture: Picture) -> Picture:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


TURNED = "Turned 90°"
CHANGES: dict[str, Callable[[Picture], Picture]] = {
    "Half the light": exposed(0.5),
    "Double the light": exposed(2),
    "Every byte halved": lambda picture: cv2.convertScaleAbs(picture, alpha=0.5),
    "Every byte doubled": lambda picture: cv2.convertScaleAbs(picture, alpha=2),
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


def main(source: Path, model: str = "rgb") -> None:
    frames = [json.loads(line) for line in (source / "truth.jsonl").read_text().splitlines()]
    with TemporaryDirectory() as name:
        folder, scan = Path(name, "photos"), Path(name, "scan")
        folder.mkdir()
        command: list[str | Path] = [SARSPOT, "scan", source, "--out", scan, "--model", model]
        subprocess.run(command, capture_output=True, check=True)
        plain = evaluate(folder, frames, "--detections", scan)
        print(f"As they are: AP {plain['ap']:.3f}; 95% intervals {plain['interval_95']}")
        lines = (scan / "detections.jsonl").read_text().splitlines()
        peaks = (
            box["peak"] for line in lines for box in json.loads(line)["detections"] if box["alert"]
        )
        alerts = ["--detections", str(scan), "--rank=peak", f"--threshold={min(peaks)}"]
        found = evaluate(folder, frames, *alerts)
        print(f"Alerts: {found['tp']} people found, {found['fn']} missed, {found['fp']} false")
        for least_px, most_px in SIZES_PX:
            found = evaluate(
                folder, [only_of_size(frame, least_px, most_px) for frame in frames], *alerts
            )
            print(f"From {least_px} px: {found['tp']} of {found['tp'] + found['fn']}")
        for change in CHANGES:
            copies = [changed(frame, source, folder, change) for frame in frames]
            ap = evaluate(folder, copies, "--model", model)["ap"]
            print(f"{change}: AP {ap:.3f} ({ap - plain['ap']:+.3f})", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
