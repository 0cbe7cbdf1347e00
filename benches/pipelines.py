"""Runs the ARM kernels' inner loops through llvm-mca's models of the cores.

These are estimates: the models take every load to hit the first cache.
"""

import argparse
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common import REPOSITORY

LLVM = "19"
# The multiply-adds of one instruction of each kernel.
MULTIPLY_ADDS = {"sdot": 16, "smlal": 8}
LONGEST_LOOP = 200
ITERATIONS = 200


@dataclass(frozen=True)
class Core:
    name: str
    model: str
    instruction: str


# LLVM gives the A76 the A57's model, as it does the A72. The Neoverse N1 is the A76's twin.
CORES = [
    Core("Cortex-A76", "neoverse-n1", "sdot"),
    Core("Cortex-A72", "cortex-a72", "smlal"),
    Core("Cortex-A53", "cortex-a53", "smlal"),
]


def loops_in(binary: Path) -> list[list[str]]:
    """Gives each stretch that ends by going back to its start, and has no other branch."""
    command = [f"llvm-objdump-{LLVM}", "-d", "--no-show-raw-insn", "--mattr=+dotprod", str(binary)]
    listing = subprocess.check_output(command, text=True)
    loops, stretch = [], []
    for address, text in re.findall(r"^ *([0-9a-f]+):\s+([^/<\n]+)", listing, re.MULTILINE):
        if not re.match(r"(b|bl|br|blr|ret|b\.\w+|[ct]bn?z)\s", text + " "):
            stretch.append((int(address, 16), text))
            continue
        target = re.search(r"0x([0-9a-f]+)\s*$", text)
        if target and stretch and stretch[0][0] <= (start := int(target[1], 16)) < int(address, 16):
            body = [each for at, each in stretch if at >= start]
            loops.append([*body, text.replace(target[0], ".")])
        stretch = []
    return [loop for loop in loops if len(loop) <= LONGEST_LOOP]


def only(instruction: str, loop: list[str]) -> list[str]:
    return [line for line in loop if line.startswith(instruction)]


def multiply_adds_a_cycle(core: Core, loop: list[str]) -> float:
    options = ["-mtriple=aarch64", f"-mcpu={core.model}", f"-iterations={ITERATIONS}"]
    report = subprocess.check_output(
        [f"llvm-mca-{LLVM}", *options], input="\n".join(loop), text=True
    )
    cycles = int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / ITERATIONS
    return MULTIPLY_ADDS[core.instruction] * len(only(core.instruction, loop)) / cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, nargs="?", default=REPOSITORY / "dist/sarspot-aarch64")
    loops = loops_in(parser.parse_args().binary)
    for core in CORES:
        # The int8 kernels multiply bytes, while the libraries' own loops multiply wider numbers.
        ours = [
            loop for loop in loops if re.search(r"\.(8|16)b", "".join(only(core.instruction, loop)))
        ]
        loop = max(ours, key=lambda each: len(only(core.instruction, each)))
        given, limit = (
            multiply_adds_a_cycle(core, each) for each in (loop, only(core.instruction, loop))
        )
        print(
            f"{core.name}, as {core.model}: {len(loop)} instructions, {given:.1f} multiply-adds "
            f"a cycle, of {limit:.1f} with nothing but its {core.instruction}"
        )


if __name__ == "__main__":
    main()
