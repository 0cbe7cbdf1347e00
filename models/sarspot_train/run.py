"""A training run's settings, and the checks of its models through sarspot."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import cv2
import numpy as np

from .program import Scores, sarspot, score

log = logging.getLogger(__name__)
# An int8 model that loses more AP than this to its float twin is worth a warning.
MOST_QUANTIZATION_LOSS = 0.05


@dataclass(frozen=True)
class Amounts:
    """How much each part of a cascade is trained."""

    first_steps: int
    judge_crops: int
    second_steps: int
    tuning_steps: int
    # The result is taken this share of the way back to the model that it began as.
    earlier_share: float


@dataclass(frozen=True)
class Run:
    folder: Path
    name: str
    seed: int
    rounds: int
    device: str
    pretrained: bool
    start_from: Path | None
    validation: Path | None
    classes: list[str]
    # Enough pictures to measure a network's activations on.
    sample_size: ClassVar[int] = 384

    def begin(self, settings: dict[str, Any], data: str) -> None:
        """Refuses to resume with other `settings`, or other `data`, than the run began with.

        Its checkpoints would skip the steps that they have done, and learn nothing new.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        kept = self.folder / "settings.json"
        has_results = any(self.folder.glob("*.pt")) or any(self.folder.glob("*.pickle"))
        earlier = json.loads(kept.read_text("utf-8")) if kept.exists() and has_results else {}
        is_finished = has_results and (self.folder / "float").exists()
        # A run that did not note its data may go on only if it has steps left to do.
        earlier_data = earlier.pop("data", None if is_finished else data)
        for flag, value in earlier.items():
            if settings.get(flag) != value:
                began = f"without --{flag}" if value is None else f"with --{flag} {value}"
                raise ValueError(
                    f"{self.folder} was begun {began}; do the same, or use a new folder"
                )
        if earlier_data != data:
            raise ValueError(
                f"{self.folder} was begun with other --data, and would learn nothing from these "
                f"photos; train in a new folder, with --start-from {self.folder / 'int8'} "
                "to keep what it has learned"
            )
        kept.write_text(json.dumps(settings | {"data": data}), "utf-8")

    def validate(self, model: str, when: str) -> Scores | None:
        """Scores the model in the subfolder `model`, and adds the figures to validation.txt."""
        if not self.validation:
            return None
        scores = score(self.folder / model, self.validation, self.classes)
        log.info("%s, %s: %s", when, model, scores)
        with (self.folder / "validation.txt").open("a", encoding="utf-8") as file:
            file.write(f"{when}, {model}: {scores}\n")
        return scores

    def check(self, model: str) -> None:
        """That sarspot accepts the model and searches with it."""
        if not self.validate(model, "at the end"):
            with TemporaryDirectory() as scratch:
                photo = Path(scratch, "blank.png")
                cv2.imwrite(str(photo), np.zeros((64, 64, 3), np.uint8))
                sarspot(
                    "scan", photo, "--out", Path(scratch, "out"), "--model", self.folder / model
                )

    def check_int8(self) -> None:
        """That sarspot runs it fused, with the standard's results, and about as well as float."""
        options = "--effort=thorough", "--rounds=1", "--json"
        report = sarspot("bench", "--model", self.folder / "int8", *options)
        for network in json.loads(report)["networks"]:
            if network["engine"] == "stock tract" or network["max_difference"] > 1:
                raise ValueError(f"sarspot does not run the export as it should: {network}")
        exact, quantized = (self.validate(model, "at the end") for model in ("float", "int8"))
        if exact and quantized and exact.sar_apd_ap - quantized.sar_apd_ap > MOST_QUANTIZATION_LOSS:
            log.warning("int8 scores well below float; run again with more --tuning-steps")
