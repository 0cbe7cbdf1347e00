"""Scans thermal folders that have a truth.jsonl, and says how many people raised an alert."""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import SARSPOT


def frames_in(path: Path) -> dict[str, list[dict[str, Any]]]:
    frames = map(json.loads, path.read_text().splitlines())
    return {frame["frame"]: frame["detections"] for frame in frames}


def overlap(one: dict[str, Any], other: dict[str, Any]) -> bool:
    a, b = one["box"], other["box"]
    return bool(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--model", default="thermal")
    args = parser.parse_args()
    print("| Set | Alerts | People found | False alerts a frame |\n|---|---|---|---|")
    for folder in args.folders:
        with TemporaryDirectory() as scratch:
            options = ["--out", f"{scratch}/m", "--model", args.model, "--effort", args.effort]
            subprocess.run([SARSPOT, "scan", folder, *options], check=True, capture_output=True)
            found = frames_in(Path(scratch, "m/detections.jsonl"))
        truth = frames_in(folder / "truth.jsonl")
        for labels in (["person"], ["person", "heat"]):
            hits, false = [], 0
            for name, things in truth.items():
                alerts = [
                    detection
                    for detection in found[name]
                    if detection["alert"] and detection["label"] in labels
                ]
                people = (thing for thing in things if thing["label"] == "person")
                hits += [
                    any(overlap(person, alert) for alert in alerts)
                    for person in people
                    if not person.get("difficult")
                ]
                false += sum(not any(overlap(alert, thing) for thing in things) for alert in alerts)
            figures = f"{sum(hits)} of {len(hits)} | {false / len(truth):.2f}"
            print(f"| {folder.name} | {' and '.join(labels)} | {figures} |")


if __name__ == "__main__":
    main()
