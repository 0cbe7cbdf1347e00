"""Trains RetinaNet on tiles under focal loss, and exports it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss
from torchvision.ops import box_convert, box_iou, sigmoid_focal_loss

from ..draw.basics import Array
from ..fitting import Fitter
from ..grounds import touch_any
from ..manifests import write_manifest
from ..mining import mine_spots
from ..run import Run
from ..scenes import Spot, scenes_of
from ..stock import Stock
from .network import ANCHOR_OFFSET, MEAN, STD, STRIDES_PX, RetinaNet, anchor_sizes, anchors

BATCH = 8
# An anchor between these overlaps is not learnt from.
BACKGROUND_IOU, PERSON_IOU = 0.4, 0.5


@dataclass(frozen=True)
class Size:
    depth: int
    width: int
    tile_px: int


def _to_input(network: RetinaNet, pictures: Array) -> Tensor:
    pixels = (torch.from_numpy(pictures).float() - torch.tensor(MEAN)) / torch.tensor(STD)
    return pixels.permute(0, 3, 1, 2).to(next(network.parameters()).device)


def _cells(network: RetinaNet, picture: Array) -> Tensor:
    """The best logit in each cell of the two finest levels, where people are, and no box."""
    levels = network.pyramid(_to_input(network, picture[None]))
    fine, coarse = (network.score_head(level).amax(1, keepdim=True) for level in levels[:2])
    logits = torch.maximum(fine, torch.nn.functional.interpolate(coarse, fine.shape[2:]))[0]
    return torch.nn.functional.pad(logits, (0, 0, 0, 0, 0, 4))


def _targets(priors: Tensor, people: Array) -> tuple[Tensor, Tensor]:
    """Each anchor's offsets, and 1 for a person, 0 for ground or -1 for neither."""
    if not len(people):
        return torch.zeros_like(priors), torch.zeros(len(priors))
    boxes = torch.from_numpy(people).float()
    overlaps = box_iou(box_convert(priors, "cxcywh", "xyxy"), boxes)
    best, nearest = overlaps.max(dim=1)
    kinds = torch.where(best >= PERSON_IOU, 1.0, torch.where(best < BACKGROUND_IOU, 0.0, -1.0))
    # Someone whom no anchor fits still gets the closest, unless they are mostly out of the tile.
    fit, closest = overlaps.max(dim=0)
    kinds[closest[fit > BACKGROUND_IOU / 2]] = 1
    wanted = box_convert(boxes, "xyxy", "cxcywh")[nearest]
    offsets = (wanted[:, :2] - priors[:, :2]) / priors[:, 2:]
    return torch.cat([offsets, (wanted[:, 2:] / priors[:, 2:]).log()], 1), kinds


def _loss(
    network: RetinaNet, stock: Stock, spots: list[Spot], tile_px: int, seed: int
) -> Callable[[int], Tensor]:
    priors = anchors(tile_px, tile_px)
    centres = priors[:, :2].repeat(1, 2).numpy()

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([seed, step])
        scenes = scenes_of(stock, rng)
        hard = (spots[rng.integers(len(spots))] if spots and i % 2 else None for i in range(BATCH))
        pictures, people, ignored = zip(
            *(scenes.scene(tile_px, spot) for spot in hard), strict=True
        )
        offsets, logits = (
            output.cpu() for output in network(_to_input(network, np.stack(pictures)))
        )
        targets = zip(*(_targets(priors, boxes) for boxes in people), strict=True)
        wanted, kinds = (torch.stack(part) for part in targets)
        for anchor_kinds, boxes in zip(kinds, ignored, strict=True):
            anchor_kinds[(anchor_kinds == 0) & torch.from_numpy(touch_any(centres, boxes))] = -1
        focal = sigmoid_focal_loss(logits[kinds >= 0][:, 0], kinds[kinds >= 0], reduction="sum")
        box_loss = smooth_l1_loss(
            offsets[kinds > 0], wanted[kinds > 0], reduction="sum", beta=1 / 9
        )
        return torch.as_tensor(focal + box_loss) / (kinds > 0).sum().clamp(min=BATCH)

    return loss_at


def _export(network: RetinaNet, stock: Stock, run: Run) -> None:
    """In float: stock tract runs a quantized graph more slowly."""
    levels = {f"sizes_{stride}": anchor_sizes(stride) for stride in STRIDES_PX}
    fields = {"name": run.name, "mean": MEAN, "std": STD, "offset": ANCHOR_OFFSET, **levels}
    write_manifest(run.folder / "float", ["retinanet"], stock.recipe, **fields)
    torch.onnx.export(
        deepcopy(network).cpu(),
        (torch.zeros(1, 3, 128, 128),),
        run.folder / "float/retinanet.onnx",
        input_names=["pixels"],
        output_names=["offsets", "logits"],
        dynamic_axes={"pixels": {2: "rows", 3: "columns"}, "offsets": {1: "n"}, "logits": {1: "n"}},
        opset_version=13,
        dynamo=False,
    )


def train_retinanet(stock: Stock, run: Run, size: Size, steps: int) -> None:
    torch.manual_seed(run.seed)
    network = RetinaNet(size.depth, size.width, pretrained=run.pretrained).to(run.device)
    fitter = Fitter(network, steps, 5e-4, run.folder / "retinanet.pt")
    spots: list[Spot] = []
    for number in range(1, run.rounds + 1):
        last = steps * number // run.rounds
        if fitter.done >= last:
            continue
        if fitter.done:
            rng = np.random.default_rng([run.seed, fitter.done])
            spots += mine_spots(
                rng, partial(_cells, fitter.averaged), stock, stock.recipe.mined_megapixels
            )
        fitter.train_until(last, _loss(network, stock, spots, size.tile_px, run.seed))
        if run.validation and number < run.rounds:
            _export(fitter.averaged, stock, run)
            run.validate("float", f"round {number} of {run.rounds}")
    _export(fitter.averaged, stock, run)
