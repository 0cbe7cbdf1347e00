"""Times a scan beside the usual recipe: YOLO11n over 640 px tiles in ONNX Runtime, on one thread.

Its weights are random. It is spared what would only slow it: overlapping tiles, and NMS.
"""

import argparse
import importlib
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
from common import fill, jpegs_in, scan

TILE_PX = 640
ROUNDS = 2


def yolo_11n() -> onnxruntime.InferenceSession:
    # Otherwise importing it looks for the network.
    os.environ["YOLO_OFFLINE"] = "1"
    tasks = importlib.import_module("ultralytics.nn.tasks")
    model = tasks.DetectionModel("yolo11n.yaml", nc=1, verbose=False)
    model.eval().fuse(verbose=False)
    model.model[-1].export, model.model[-1].format = True, "onnx"
    tile = torch.zeros(1, 3, TILE_PX, TILE_PX)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        torch.onnx.export(model, (tile,), file.name, input_names=["tile"], dynamo=False)
        graph = Path(file.name).read_bytes()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Random weights fade to denormals, which trained ones would not be slowed by.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(graph, options)


def search_s(session: onnxruntime.InferenceSession, photo: Path) -> float:
    start_s = time.process_time()
    picture = np.asarray(cv2.imread(str(photo)))
    tops, lefts = (
        [min(start, length - TILE_PX) for start in range(0, length, TILE_PX)]
        for length in picture.shape[:2]
    )
    for top in tops:
        for left in lefts:
            tile = picture[top : top + TILE_PX, left : left + TILE_PX]
            session.run(None, {"tile": cv2.dnn.blobFromImage(tile, 1 / 255, swapRB=True)})
    return time.process_time() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=jpegs_in)
    photos, session = parser.parse_args().photos[:8], yolo_11n()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        card = fill(Path(scratch, "card"), photos, len(photos))
        rounds = [
            (
                scan(card, "--effort=quick", "--threads", "1").cpu_s,
                sum(search_s(session, photo) for photo in photos),
            )
            for _ in range(ROUNDS)
        ]
    sarspot_ms, usual_ms = (1e3 * min(times) / len(photos) for times in zip(*rounds, strict=True))
    ratio = usual_ms / sarspot_ms
    print(f"CPU a photo: {sarspot_ms:.0f} ms; the recipe {usual_ms:.0f} ms ({ratio:.1f}x)")


if __name__ == "__main__":
    main()
