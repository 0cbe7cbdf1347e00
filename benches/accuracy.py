"""Scores a model on folders with a truth.jsonl: as they are, by kind of person, and changed.

Run it with the training environment's Python, which has OpenCV.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from common import SARSPOT
from copies import CHANGES, read_truth, write_copies

SIZES_PX = [(0, 30), (30, 50), (50, 100), (100, 10_000)]
SCORE_BANDS = [0.3, 0.5, 0.7, 0.85, 0.95, 1.01]
EFFORTS = ["quick", "thorough"]
ALERTS = ["--rank=peak", "--threshold=0.3"]


def evaluate(folder: Path, frames: list[Any], *options: str | Path) -> Any:
    (folder / "truth.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    command = [SARSPOT, "eval", "--truth", folder, "--min-area-ratio=0", "--json", *options]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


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
    def alerts(labelled: list[Any], *options: str) -> Any:
        return evaluate(
            folder, labelled, "--labelled-only", "--detections", scan, *ALERTS, *options
        )

    for least_px, most_px in SIZES_PX:
        sized = [only_of_size(frame, least_px, most_px) for frame in frames]
        if any(not person["difficult"] for frame in sized for person in frame["detections"]):
            print(f"  From {least_px} px: {recall_in_words(alerts(sized))}")
    # A photo's name, up to its first number, says where it was taken.
    sites = [re.split(r"\d", frame["frame"])[0] for frame in frames]
    for site in sorted(set(sites)):
        site_frames = [frame for frame, at in zip(frames, sites, strict=True) if at == site]
        if any(frame["detections"] for frame in site_frames):
            found = alerts(site_frames)
            false = f"{found['fp']} false in {len(site_frames)} photos"
            print(f"  {site}: {recall_in_words(found)}, with {false}")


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


def report_figures(title: str, folder: Path, frames: list[Any], scan: Path) -> None:
    plain = evaluate(folder, frames, "--detections", scan)
    alerts = evaluate(folder, frames, "--detections", scan, *ALERTS)
    low, high = plain["interval_95"]["ap"]
    print(f"{title}: AP {plain['ap']:.3f} ({low:.2f} to {high:.2f})", end="; ")
    print(f"alerts find {recall_in_words(alerts)}, with {alerts['fp']} false", end="; ")
    print(f"{plain['tp']} are among the candidates", flush=True)


def scanned(photos: Path, out: Path, model: str, effort: str) -> Path:
    options = [f"--model={model}", f"--effort={effort}"]
    subprocess.run(
        [SARSPOT, "scan", photos, "--out", out, *options], capture_output=True, check=True
    )
    return out


def report(source: Path, model: str, efforts: list[str], changes: list[str]) -> None:
    for change in [None, *changes]:
        with TemporaryDirectory() as name:
            (folder := Path(name, "photos")).mkdir()
            frames = write_copies(CHANGES[change], source, folder) if change else read_truth(source)
            for effort in efforts:
                scan = scanned(folder if change else source, Path(name, effort), model, effort)
                report_figures(
                    f"{source.name}, {change or 'as is'}, {effort}", folder, frames, scan
                )
                if not change:
                    report_alerts(folder, frames, scan)
                    report_bands(folder, frames, scan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", default="rgb")
    parser.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    parser.add_argument("--copies", nargs="*", choices=CHANGES, default=list(CHANGES))
    args = parser.parse_args()
    for folder in args.folders:
        report(folder, args.model, args.efforts, args.copies)


if __name__ == "__main__":
    main()
