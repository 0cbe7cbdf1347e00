"""What the second look learns: to tell people from what fooled the first pass, and tight boxes."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from .networks import CROP_PX, Network, encode_boxes, to_input
from .scenes import Scenes, Spot
from .stock import Stock

BATCH = 32
PEOPLE, DECOYS = 13, 5
# A spot is drawn in proportion to its last score plus this, so that none is forgotten.
LEAST_PRIORITY = 0.02
BOX_WEIGHT = 0.25


def second_look_loss(
    network: Network, stock: Stock, spots: list[Spot], seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step. The spots that fool the network come up more often."""
    subjects = ["person"] * PEOPLE + ["decoy"] * (DECOYS if stock.decoys else 0)
    places: list[Spot | None] = [*spots, None]
    priority = np.full(len(places), 0.2)
    is_person = (torch.arange(BATCH) < PEOPLE).float()

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([seed, step])
        scenes = Scenes(stock, rng)
        # People stand on hard ground too, or the ground alone would give the answer away.
        samples = [
            scenes.close_up(CROP_PX, places[rng.integers(len(places))] if i % 2 else None, subject)
            for i, subject in enumerate(subjects)
        ]
        hard = rng.choice(len(places), BATCH - len(subjects), p=priority / priority.sum())
        samples += [scenes.close_up(CROP_PX, places[index], "ground") for index in hard]
        output = network(to_input(np.stack([picture for picture, _ in samples]))).flatten(1).cpu()
        priority[hard] = LEAST_PRIORITY + output[len(subjects) :, 0].detach().sigmoid().numpy()
        middle = np.full(2, CROP_PX / 2)
        boxes = encode_boxes(np.array([box for _, box in samples[:PEOPLE]]), middle)
        box_loss = smooth_l1_loss(output[:PEOPLE, 1:], torch.from_numpy(boxes), beta=0.5)
        return binary_cross_entropy_with_logits(output[:, 0], is_person) + BOX_WEIGHT * box_loss

    return loss_at
