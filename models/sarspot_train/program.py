"""Calls sarspot, so that training reads labels and scores models exactly as it does."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Frame = dict[str, Any]
IN_CHECKOUT = Path(__file__).parents[2] / "target/release/sarspot"


@dataclass(frozen=True)
class Scores:
    """Over all detections. SAR-APD is with MOB, and VOC with NMS."""

    sar_apd_ap: float
    voc_ap: float

    def __str__(self) -> str:
        return f"SAR-APD AP {self.sar_apd_ap:.3f}, VOC AP {self.voc_ap:.3f}"


def sarspot(*arguments: str | Path) -> str:
    """Its standard output. What it says about labels is passed on."""
    program = os.environ.get("SARSPOT") or shutil.which(IN_CHECKOUT) or shutil.which("sarspot")
    if not program:
        raise FileNotFoundError("training needs sarspot: run `make build`, or set SARSPOT to it")
    result = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        raise ValueError(f"sarspot {arguments[0]} failed: {result.stderr.strip()}")
    if arguments[0] == "labels":
        sys.stderr.write(result.stderr)
    return result.stdout


def labelled_photos(folder: Path, classes: list[str]) -> list[Frame]:
    """JSON lines whose `frame` is a photo's path. `classes` are other names for people."""
    renames = [f"--class={name}=person" for name in classes]
    return [json.loads(line) for line in sarspot("labels", folder, *renames).splitlines()]


def score(model: Path, folder: Path, classes: list[str]) -> Scores:
    def people(*options: str) -> Any:
        renames = [f"--class={name}=person" for name in classes]
        report = sarspot("eval", "--truth", folder, "--model", model, "--json", *renames, *options)
        return next(row for row in json.loads(report)["classes"] if row["class"] == "person")

    sar_apd = people("--merge=mob", "--min-area-ratio=0")
    voc = people("--merge=nms", "--scheme=voc")
    return Scores(sar_apd["ap"] or 0, voc["ap"] or 0)
