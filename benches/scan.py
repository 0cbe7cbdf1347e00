"""Measures whole scans of a folder of JPEGs: beside djpeg, on two cores, and in memory."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from common import SARSPOT, fill, jpegs_in, kernels_like, measure, multiply_adds_in, scan, scan_log

QUICK = "--effort=quick"
ROUNDS = 5
PHOTOS_A_CORE = 16
MOST_PHOTOS = 32


def billions_a_photo(card: Path, effort: str) -> float:
    counts = multiply_adds_in(scan_log(card, f"--effort={effort}"))
    return sum(counts) / len(counts) / 1e9


def compare_with_djpeg(card: Path, kernels: list[str]) -> None:
    photos = sorted(card.iterdir())
    ways = [(effort, kernel) for effort in ("quick", "thorough") for kernel in kernels]
    options = [
        ("--threads=1", f"--effort={effort}", f"--kernel={kernel}") for effort, kernel in ways
    ]
    rounds = [
        [sum(measure("djpeg", photo).cpu_s for photo in photos)]
        + [scan(card, *flags).cpu_s for flags in options]
        for _ in range(ROUNDS)
    ]
    djpeg_ms, *scans_ms = (1e3 * min(times) / len(photos) for times in zip(*rounds, strict=True))
    for (effort, kernel), ms in zip(ways, scans_ms, strict=True):
        beside = f"djpeg {djpeg_ms:.0f} ms; {ms / djpeg_ms:.2f}x"
        print(f"CPU a photo, {effort}, {kernel}: {ms:.0f} ms; {beside}")
    for effort in ("quick", "thorough"):
        print(f"Multiply-adds a photo, {effort}: {billions_a_photo(card, effort):.1f} billion")


def side_by_side_s(card: Path, processes: list[list[int]]) -> float:
    """Each scans the card on its own cores. Unpinned, one thread's decoder takes a second core."""
    with tempfile.TemporaryDirectory() as out:
        start_s, running = time.perf_counter(), []
        for cores in processes:
            pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), str(SARSPOT), "scan"]
            options = [str(card), QUICK, "--out", f"{out}/{cores[0]}", "--threads", str(len(cores))]
            running.append(
                subprocess.Popen(
                    [*pinned, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
            )
        if any([process.wait() for process in running]):
            raise RuntimeError(f"a scan of {card} failed")
        return time.perf_counter() - start_s


def compare_threads_with_processes(half: Path, whole: Path) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    ways = [(whole, [[first]]), (half, [[first], [second]]), (whole, [[first, second]])]
    rounds = [[side_by_side_s(*way) for way in ways] for _ in range(ROUNDS)]
    alone_s, processes_s, threads_s = map(min, zip(*rounds, strict=True))
    print(
        f"Gain over one core: two threads {alone_s / threads_s:.2f}x; "
        f"two processes {alone_s / processes_s:.2f}x; {processes_s / threads_s:.2f} of it"
    )


def first_alert_s(card: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        start_s, command = (
            time.perf_counter(),
            [str(SARSPOT), "scan", str(card), QUICK, "--out", out],
        )
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            assert run.stdout and run.stdout.readline()
            run.kill()
            return time.perf_counter() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=jpegs_in, nargs="+", help="the last is measured in full")
    parser.add_argument("--counts", type=int, nargs="*", default=[10, 300])
    args = parser.parse_args()
    bench = json.loads(subprocess.check_output([SARSPOT, "bench", "--json", "--rounds", "1"]))
    kernels = kernels_like(bench["networks"][0]["engine"])
    kernels = list(dict.fromkeys([kernels[0], kernels[-1]]))
    with tempfile.TemporaryDirectory() as scratch:
        for number, folder in enumerate(args.folders):
            photos = folder[:MOST_PHOTOS]
            print(f"{len(photos)} photos in {photos[0].parent}")
            once = fill(Path(scratch, f"once-{number}"), photos, len(photos))
            compare_with_djpeg(once, kernels)
        print(f"First alert: {max(first_alert_s(once) for _ in range(ROUNDS)):.2f} s at worst")
        compare_threads_with_processes(
            fill(Path(scratch, "half"), photos, PHOTOS_A_CORE),
            fill(Path(scratch, "whole"), photos, 2 * PHOTOS_A_CORE),
        )
        for count in args.counts:
            card = fill(Path(scratch, f"card-{count}"), photos, count)
            for effort in ("quick", "thorough"):
                cost = scan(card, "--threads=2", f"--effort={effort}")
                print(f"{count} photos, {effort}: {cost.wall_s:.1f} s, peak {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
