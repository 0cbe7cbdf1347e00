"""Measures what `--colour` adds to a quick scan, and `coverage` of 5,000 photos over 10 km²."""

import argparse
import json
import math
import random
import sqlite3
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import SARSPOT, fill, jpegs_in, measure, scan

ROUNDS = 7
LANES, PHOTOS_A_LANE = 50, 100
SIDE_M = 3163
M_PER_DEG = 111_200


def colour_cost(card: Path) -> None:
    quick = ("--effort=quick", "--threads=1")
    rounds = [
        (scan(card, *quick).cpu_s, scan(card, *quick, "--colour=red").cpu_s) for _ in range(ROUNDS)
    ]
    plain_s, colour_s = map(min, zip(*rounds, strict=True))
    print(f"quick: {plain_s:.2f} s, and with a colour {colour_s / plain_s:.2f} times that")


def moved(value: Any, north_m: float, east_m: float) -> Any:
    """Moves every place in some JSON, each with an error of its own."""
    if isinstance(value, list):
        return [moved(part, north_m, east_m) for part in value]
    if not isinstance(value, dict):
        return value
    if "lat" not in value:
        return {key: moved(part, north_m, east_m) for key, part in value.items()}
    across = M_PER_DEG * math.cos(math.radians(value["lat"]))
    return {
        "lat": value["lat"] + random.gauss(north_m, 1) / M_PER_DEG,
        "lon": value["lon"] + random.gauss(east_m, 1) / across,
    }


def lay_survey(mission: Path) -> None:
    """Copies the mission's one frame along the lanes."""
    with sqlite3.connect(mission / "mission.db") as database:
        footprint = json.loads(database.execute("SELECT footprint FROM frames").fetchone()[0])
        for lane, step in product(range(LANES), range(PHOTOS_A_LANE)):
            shifted = moved(footprint, SIDE_M * step / PHOTOS_A_LANE, SIDE_M * lane / LANES)
            database.execute(
                "INSERT INTO frames (source_id, name, outcome, heading, is_coarse, record,"
                " footprint) SELECT source_id, ?, outcome, heading, is_coarse, record, ?"
                " FROM frames LIMIT 1",
                (f"{lane}-{step}", json.dumps(shifted)),
            )
        database.execute("UPDATE frames SET picture_id = id")


def coverage_cost(photo: Path, mission: Path) -> None:
    measure(SARSPOT, "scan", photo, "--effort=quick", "--out", mission)
    lay_survey(mission)
    cost = measure(SARSPOT, "coverage", mission)
    print(f"coverage of 5,000 photos: {cost.wall_s:.1f} s and {cost.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=jpegs_in)
    parser.add_argument("placed", type=Path, help="a photo that records its position and angles")
    options = parser.parse_args()
    random.seed(0)
    with TemporaryDirectory() as folder:
        colour_cost(fill(Path(folder, "card"), options.photos, len(options.photos)))
        coverage_cost(options.placed, Path(folder, "mission"))


if __name__ == "__main__":
    main()
