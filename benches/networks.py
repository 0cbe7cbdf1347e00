"""Times each shipped network on one thread, beside stock tract, ONNX Runtime and ncnn."""

import argparse
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from common import REPOSITORY, SARSPOT, kernels_like
from engines import Network, Run, in_ncnn, onnx_runtime, onnx_runtime_in_float

SECONDS_A_TURN = 0.15
# Of the mean output. A peer further off than this is not running the same network.
MOST_DIFFERENCE = 0.1


def best_ms(run: Run) -> float:
    times_s: list[float] = []
    while sum(times_s) < SECONDS_A_TURN or len(times_s) < 2:
        start = time.perf_counter()
        run()
        times_s.append(time.perf_counter() - start)
    return 1e3 * min(times_s)


def peers(file: Path, shape: list[int], scratch: Path) -> dict[str, Run]:
    pixels = np.random.default_rng(0).integers(30, 70, shape, np.uint8)
    runs = {"ONNX Runtime, int8": onnx_runtime(file, pixels)}
    # Only convolutions are translated for the other engines.
    if file.name == "judge.onnx":
        return runs
    network = Network(file)
    runs["ONNX Runtime, f32"] = onnx_runtime_in_float(network, pixels)
    for precision in ("int8", "f32", "bf16"):
        runs[f"ncnn, {precision}"] = in_ncnn(network, pixels, precision, scratch)
    expected = runs["ONNX Runtime, int8"]()
    for name, run in runs.items():
        # The int8 graph's last step saturates.
        difference = (
            np.abs(run().clip(expected.min(), None) - expected).mean() / np.abs(expected).mean()
        )
        if not difference < MOST_DIFFERENCE:
            raise RuntimeError(f"{name} is {difference:.0%} off on {file}")
    return runs


def bench(*options: str) -> Any:
    command = [str(SARSPOT), "bench", "--json", "--effort=thorough", "--rounds=3", *options]
    return json.loads(subprocess.check_output(command))["networks"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        networks = bench()
        runs = {
            network["file"]: peers(
                REPOSITORY / network["file"], network["input_shape"], Path(scratch)
            )
            for network in networks
        }
    engine = networks[0]["engine"]
    times_ms: dict[str, dict[str, list[float]]] = {file: defaultdict(list) for file in runs}
    # The engines take turns, so that a busy moment cannot favour one.
    for _ in range(rounds):
        for kernel in kernels_like(engine):
            for network in bench("--kernel", kernel):
                times_ms[network["file"]][f"sarspot, {kernel}"].append(network["tuned_ms"])
                times_ms[network["file"]]["stock tract"].append(network["stock_ms"])
        for file, engines in runs.items():
            for name, run in engines.items():
                times_ms[file][name].append(best_ms(run))
    for file, times in times_ms.items():
        print(file)
        tuned_ms = min(times[f"sarspot, {engine}"])
        for name, ms in sorted(((name, min(ms)) for name, ms in times.items()), key=lambda x: x[1]):
            print(f"  {name:<24}{ms:9.3f} ms{ms / tuned_ms:8.2f}x")


if __name__ == "__main__":
    main()
