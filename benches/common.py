"""What the benchmarks share: the release binary, measuring a command, and cards of photos."""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SARSPOT = Path(os.environ.get("SARSPOT", REPOSITORY / "target/release/sarspot"))


@dataclass(frozen=True, order=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(*command: str | Path) -> Cost:
    """Runs a command that must succeed, and discards its output."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    wall_s = time.perf_counter() - start
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss * 1024 / 1e6)


def scan(footage: Path, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return measure(SARSPOT, "scan", footage, "--out", out, *options)


def scan_log(footage: Path, *options: str) -> str:
    """Gives what a scan says of each frame's work."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(SARSPOT), "scan", str(footage), "--out", out, "--verbose", *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def multiply_adds_in(log: str) -> list[int]:
    """Gives one count for each searched frame."""
    return [int(count) for count in re.findall(r"multiply_adds: (\d+)", log)]


def kernels_like(fastest: str) -> list[str]:
    """Gives the fastest kernel, and those of lesser x86 CPUs that this one can run too."""
    flags = Path("/proc/cpuinfo").read_text().split()
    lesser = [kernel for kernel in ("avx-vnni", "avx2") if kernel.replace("-", "_") in flags]
    return list(dict.fromkeys([fastest, *lesser]))


def jpegs_in(folder: str) -> list[Path]:
    """For argparse."""
    found = sorted(p for p in Path(folder).rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    if not found:
        raise argparse.ArgumentTypeError(f"{folder} holds no JPEG")
    return found


def fill(card: Path, photos: list[Path], count: int) -> Path:
    """A folder of `count` files. sarspot would search a symbolic link's target only once."""
    card.mkdir()
    for index in range(count):
        if index < len(photos):
            shutil.copyfile(photos[index], card / f"{index:04}.jpg")
        else:
            os.link(card / f"{index % len(photos):04}.jpg", card / f"{index:04}.jpg")
    return card
