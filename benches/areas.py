"""Measures how `coverage` and the debrief grow with the number and the size of the areas."""

import argparse
import json
import math
import random
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

from common import SARSPOT, measure
from searching import M_PER_DEG, SIDE_M, lay_survey

ROUNDS = 3
COUNTS = (500, 5000)
EMPTY_SIDES_KM = (10, 100)

Polygon = list[list[list[float]]]


def square(origin: dict[str, float], north_m: float, east_m: float, side_m: float) -> Polygon:
    across = M_PER_DEG * math.cos(math.radians(origin["lat"]))

    def corner(north: int, east: int) -> list[float]:
        return [
            origin["lon"] + (east_m + east * side_m) / across,
            origin["lat"] + (north_m + north * side_m) / M_PER_DEG,
        ]

    return [[corner(0, 0), corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0)]]


def scattered(origin: dict[str, float], count: int) -> list[Polygon]:
    """Gives squares that do not touch, spread evenly over the survey and the land beside it."""
    columns = math.ceil(math.sqrt(count))
    step_m = 1.5 * SIDE_M / columns
    cells = (divmod(index, columns) for index in range(count))
    return [square(origin, row * step_m, column * step_m, 30) for row, column in cells]


def write_areas(path: Path, areas: list[list[Polygon]]) -> Path:
    """The areas have no names, so sarspot must number them too."""
    geometries = ({"type": "MultiPolygon", "coordinates": parts} for parts in areas)
    features = [{"type": "Feature", "geometry": geometry} for geometry in geometries]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def compare(title: str, mission: Path, *sizes: list[list[Polygon]]) -> None:
    files = [
        write_areas(mission.with_name(f"{index}.geojson"), areas)
        for index, areas in enumerate(sizes)
    ]
    for name, command in [("coverage", ["coverage"]), ("debrief", ["export", "--format=debrief"])]:
        rounds = [
            [measure(SARSPOT, *command, mission, "--area", file).cpu_s for file in files]
            for _ in range(ROUNDS)
        ]
        small_s, large_s = map(min, zip(*rounds, strict=True))
        print(f"  {title}, {name}: {small_s:.2f} s and {large_s:.2f} s ({large_s / small_s:.1f}x)")


def compare_all(mission: Path) -> None:
    with sqlite3.connect(mission / "mission.db") as database:
        footprint = database.execute("SELECT footprint FROM frames").fetchone()[0]
    origin = json.loads(footprint)["seen"][0]
    parts = [scattered(origin, count) for count in COUNTS]
    compare("500 and 5,000 areas", mission, *([[part] for part in some] for some in parts))
    compare("an area of 500 and 5,000 parts", mission, *([some] for some in parts))
    squares = ([[square(origin, 0, 0, 1000 * side_km)]] for side_km in EMPTY_SIDES_KM)
    compare("a square of 10 and 100 km", mission, *squares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("placed", type=Path, help="a photo that records its position and angles")
    options = parser.parse_args()
    random.seed(0)
    with TemporaryDirectory() as folder:
        mission = Path(folder, "mission")
        measure(SARSPOT, "scan", options.placed, "--effort=quick", "--out", mission)
        print("With one photo:")
        compare_all(mission)
        lay_survey(mission)
        print("With 5,000 photos:")
        compare_all(mission)


if __name__ == "__main__":
    main()
