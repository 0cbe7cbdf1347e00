"""Compares models over several mirrored and shifted copies of folders with a truth.jsonl.

One copy's figures move by more than most changes to a manifest do, so judge a change by these
means. Run it with the training environment's Python, which has OpenCV.
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from accuracy import ALERTS, EFFORTS, evaluate, scanned
from copies import CHANGES, Change, Picture, Rng, shifted, write_copies

KINDS = ["as is", "turned by any angle", "turned a quarter", "half behind bushes"]


def then_shifted(kind: str, copy: int) -> Change:
    def change(rng: Rng, picture: Picture, boxes: Picture) -> tuple[Picture, Picture]:
        rng = rng.spawn(copy + 1)[copy]
        if kind in CHANGES:
            picture, boxes = CHANGES[kind](rng, picture, boxes)
        # A second shift undoes the mirror.
        for _ in range(1 + copy % 2):
            picture, boxes = shifted(rng, picture, boxes)
        return picture, boxes

    return change


def compare(source: Path, kind: str, copies: int, models: list[str], efforts: list[str]) -> None:
    figures = defaultdict(list)
    for copy in range(copies):
        with TemporaryDirectory() as name:
            (folder := Path(name, "photos")).mkdir()
            frames = write_copies(then_shifted(kind, copy), source, folder)
            for index, (effort, model) in enumerate(product(efforts, models)):
                scan = scanned(folder, Path(name, str(index)), model, effort)
                ap = evaluate(folder, frames, "--detections", scan)["ap"]
                alerts = evaluate(folder, frames, "--detections", scan, *ALERTS)
                figures[effort, model].append([ap, alerts["recall"], alerts["fp"] / len(frames)])
    for (effort, model), rows in figures.items():
        ap, recall, false = np.mean(rows, axis=0)
        print(f"{source.name}, {kind}, {effort}, {model}", end=": ")
        print(f"AP {ap:.3f}, recall {recall:.3f}, {false:.2f} false alerts a photo", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--models", nargs="+", required=True)
    parser.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    parser.add_argument("--copies", type=int, default=4)
    args = parser.parse_args()
    for folder, kind in product(args.folders, KINDS):
        compare(folder, kind, args.copies, args.models, args.efforts)


if __name__ == "__main__":
    main()
