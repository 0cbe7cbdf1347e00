"""Scans mosaics of one photo from 1080p to 100 MP, for the CPU time that each megapixel takes."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from common import fill, jpegs_in, scan

SIZES_PX = [(1920, 1080), (3840, 2160), (5760, 4320), (7680, 6480), (11520, 8640)]
MEGAPIXELS_A_CARD = 200
ROUNDS = 3


def write_mosaic(photo: Path, width: int, height: int, mosaic: Path) -> None:
    """Of the photo's middle 1920 by 1080 pixels, so that every size shows the same ground."""
    tiles = f"crop=1920:1080,loop=-1:1,tile={width // 1920}x{height // 1080}"
    command = ["ffmpeg", "-v", "error", "-nostdin", "-i", str(photo), "-vf", tiles]
    subprocess.run([*command, "-frames:v", "1", "-q:v", "2", str(mosaic)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=jpegs_in, help="a folder; its last photo is used")
    photo = parser.parse_args().photos[-1]
    with tempfile.TemporaryDirectory() as scratch:
        cards = []
        for width, height in SIZES_PX:
            write_mosaic(photo, width, height, mosaic := Path(scratch, f"{width}.jpg"))
            count = round(MEGAPIXELS_A_CARD * 1e6 / (width * height))
            cards.append((fill(Path(scratch, str(width)), [mosaic], count), count))
        rounds = [
            [scan(card, "--effort=quick", "--threads", "1") for card, _ in cards]
            for _ in range(ROUNDS)
        ]
    costs = map(min, zip(*rounds, strict=True))
    for (width, height), (_, count), cost in zip(SIZES_PX, cards, costs, strict=True):
        ms = 1e9 * cost.cpu_s / (count * width * height)
        print(f"{width} x {height}: {ms:.1f} ms a megapixel, peak {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
