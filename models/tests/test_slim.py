"""Narrowing a trained network."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from sarspot_train import networks, run
from sarspot_train.__main__ import main
from sarspot_train.program import sarspot
from sarspot_train.slim.channels import kept_channels
from sarspot_train.slim.refit import narrowed
from torch import nn

MODELS = Path(__file__).parent.parent


def with_twins(source, **options):
    """Its 32 channels are 16, and the same again at twice the strength."""
    conv = nn.Conv2d(source, 32, 3, 1, 1)
    with torch.no_grad():
        conv.weight[16:], conv.bias[16:] = 2 * conv.weight[:16], 2 * conv.bias[:16]
    return networks.Conv(conv, nn.Identity(), **options)


@pytest.mark.parametrize("seed", range(3))
def test_channels_that_others_repeat_are_removed_without_changing_the_answer(seed):
    torch.manual_seed(seed)
    head = networks.Conv(nn.Conv2d(32, 5, 1), nn.Identity(), relu=False)
    steps = [with_twins(3), networks.Pool(), with_twins(32), with_twins(32, skip=-2), head]
    wide = networks.Network(steps).eval()
    seen, unseen = np.random.default_rng(seed).integers(256, size=(2, 256, 32, 32, 3), dtype="u1")
    kept = kept_channels(wide, seen, 0.2)
    assert [len(channels) for channels in kept] == [3, 16, 16, 16, 16, 5]
    with torch.no_grad():
        wanted, given = (
            network(networks.to_input(unseen)) for network in (wide, narrowed(wide, kept, seen))
        )
    assert (given - wanted).std() < 0.2 * wanted.std(dim=(0, 2, 3)).mean()


def test_a_slim_model_runs_fused_on_about_half_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(run.Run, "sample_size", 30)
    options = ["--data", MODELS / "demo", "--start-from", MODELS / "rgb", "--figures", 0, "--slim"]
    options += ["--first-steps", 2, "--second-steps", 2, "--rounds", 2, "--tuning-steps", 0]
    main(["train", *map(str, [tmp_path, *options])])
    wide, slim = MODELS / "rgb", tmp_path / "int8"
    assert (slim / "judge.onnx").read_bytes() == (wide / "judge.onnx").read_bytes()
    for place in "12":
        before, after = (
            json.loads(sarspot("bench", "--model", model, "--only", place))["multiply_adds"]
            for model in (wide, slim)
        )
        assert after < 0.6 * before
