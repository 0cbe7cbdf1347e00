"""The training loop that every network shares: schedule, weight averaging, checkpoints."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from .muon import Muon

log = logging.getLogger(__name__)
CHECKPOINT_STEPS = 250
WARM_UP_STEPS = 100
STEPS_PER_AVERAGE = 4
HEAD_HASTE = 8
Net = TypeVar("Net", bound=nn.Module)


class Fitter(Generic[Net]):
    """Takes `network` through `steps` steps in all, going on from `checkpoint` if it exists."""

    def __init__(
        self,
        network: Net,
        steps: int,
        peak_rate: float,
        checkpoint: Path,
        with_muon: bool = False,
        head: nn.Module | None = None,
    ) -> None:
        """`head` is a new part on pretrained layers, and learns faster than they do."""
        self.network, self.steps, self.peak_rate = network, steps, peak_rate
        self.checkpoint, self.done = checkpoint, 0
        new = list(head.parameters()) if head else []
        trained = [
            p
            for p in network.parameters()
            if p.requires_grad and not any(p is added for added in new)
        ]
        decayed = [p for p in trained if p.ndim > 1]
        # The first and last layers are better left to AdamW.
        inner, decayed = (decayed[1:-1], [decayed[0], decayed[-1]]) if with_muon else ([], decayed)
        groups = [
            {"params": decayed, "weight_decay": 0.05},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0},
            *([{"params": new, "weight_decay": 0.05, "haste": HEAD_HASTE}] if new else []),
        ]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True),
            *([Muon(inner, weight_decay=0.05)] if inner else []),
        ]
        # It remembers about the last tenth of a short run, and 400 steps of a long one.
        memory = min(0.99, max(0, 1 - 10 * STEPS_PER_AVERAGE / max(steps, 1)))
        moving_average = get_ema_multi_avg_fn(memory)  # type: ignore[no-untyped-call]
        self._average = AveragedModel(network, multi_avg_fn=moving_average, use_buffers=True)
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu")
            network.load_state_dict(saved["network"])
            for optimizer, state in zip(self.optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)
            self._average.module.load_state_dict(saved["average"])
            self._average.n_averaged += 1
            self.done = saved["step"]

    @property
    def averaged(self) -> Net:
        """The running mean of the weights, ready to predict."""
        return cast(Net, self._average.module.eval())

    def train_until(self, last: int, loss_at: Callable[[int], Tensor]) -> None:
        losses = []
        self.network.train()
        for step in range(self.done + 1, last + 1):
            decay = 0.02 + 0.49 * (1 + math.cos(math.pi * step / self.steps))
            warmth = min(1, step / min(WARM_UP_STEPS, max(self.steps / 4, 10)))
            for group in (
                group for optimizer in self.optimizers for group in optimizer.param_groups
            ):
                group["lr"] = self.peak_rate * warmth * decay * group.get("haste", 1)
            loss = loss_at(step)
            self.network.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
            for optimizer in self.optimizers:
                optimizer.step()
            self.done = step
            losses.append(loss.item())
            if step % STEPS_PER_AVERAGE == 0 or step == self.steps:
                self._average.update_parameters(self.network)
            if step % CHECKPOINT_STEPS == 0 or step == last:
                name, mean = self.checkpoint.stem, sum(losses) / len(losses)
                log.info("%s step %d of %d: loss %.4f", name, step, self.steps, mean)
                losses.clear()
                self._save()

    def _save(self) -> None:
        state = {
            "step": self.done,
            "network": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "average": self._average.module.state_dict(),
        }
        torch.save(state, self.checkpoint.with_suffix(".partial"))
        self.checkpoint.with_suffix(".partial").replace(self.checkpoint)
