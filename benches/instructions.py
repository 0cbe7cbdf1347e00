"""Counts the instructions that the ARM builds execute under qemu. That says nothing of their speed.

A network's count is the difference between two runs and one, which leaves out the start.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from common import REPOSITORY, fill

BINARIES = {"a76": "aarch64", "a72": "aarch64", "a7": "armv7"}


def counted(plugin: Path, cpu: str, *arguments: str | Path) -> tuple[int, str]:
    binary = REPOSITORY / f"dist/sarspot-{BINARIES[cpu]}"
    run = subprocess.run(
        [REPOSITORY / "cross/emulate", cpu, binary, *arguments],
        env=os.environ | {"QEMU_ARGS": f"-plugin {plugin}"},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(re.findall(r"instructions=(\d+)", run.stderr)[-1]), run.stdout


def report_network(plugin: Path, cpu: str, place: int, engine: list[str]) -> None:
    options = ["bench", "--only", str(place), *engine, "--rounds"]
    (once, output), (twice, _) = (counted(plugin, cpu, *options, rounds) for rounds in "12")
    network, count = json.loads(output), twice - once
    print(
        f"{cpu}, {network['file']}, {'stock tract' if engine else 'sarspot'}: "
        f"{count / 1e6:.1f} million, {network['multiply_adds'] / count:.2f} multiply-adds each",
        flush=True,
    )


def report_photos(plugin: Path, cpu: str, photos: list[Path]) -> None:
    """The first photo is scanned alone, and then with a copy of itself and with the others."""
    counts = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, chosen in enumerate([photos[:1], photos[:1] * 2, photos[:1] + photos]):
            card = fill(Path(scratch, f"card-{number}"), chosen, len(chosen))
            options = ["--out", f"{scratch}/{number}", "--effort=quick", "--threads", "4"]
            counts.append(counted(plugin, cpu, "scan", card, *options)[0])
    alone, twice, with_all = counts
    print(
        f"{cpu}, a quick scan: {(2 * alone - twice) / 1e6:.0f} million to start, "
        f"and {(with_all - alone) / len(photos) / 1e6:.0f} million for the mean photo",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpus", nargs="*", choices=BINARIES, default=list(BINARIES))
    parser.add_argument("--photos", type=Path, nargs="+", help="count a scan of these too")
    parser.add_argument("--stock", action="store_true", help="count stock tract too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        plugin, source = Path(scratch, "count.so"), REPOSITORY / "benches/count-instructions.c"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", plugin], check=True)
        for cpu in args.cpus:
            for engine in ([], ["--stock"]) if args.stock else ([],):
                for place in (1, 2, 3):
                    report_network(plugin, cpu, place, engine)
            if args.photos:
                report_photos(plugin, cpu, args.photos)


if __name__ == "__main__":
    main()
