"""Trains sarspot's detector, or draws its demo scene."""

import argparse
import logging
from pathlib import Path

import cv2
import numpy as np
import torch

from .cascade import train_cascade
from .demo_scene import draw_demo_scene, draw_night_scene
from .folders import fingerprint, read_grounds, training_frames
from .recipes import RECIPES, RETINANET, RGB
from .retinanet.network import DEPTHS
from .retinanet.training import Size, train_retinanet
from .run import Amounts, Run
from .slim.training import train_slim
from .stock import gather_stock

log = logging.getLogger(__package__)


def _device(name: str | None) -> str:
    if name is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"cannot train on {name} ({error}); give --device cpu") from error
    return name


def train(args: argparse.Namespace) -> None:
    recipe = RECIPES[args.recipe]
    if recipe is RETINANET and args.start_from:
        raise ValueError("--start-from is for rgb and thermal; RetinaNet resumes from its run")
    if args.slim and not args.start_from:
        raise ValueError("--slim narrows a trained model; name that with --start-from")
    if args.blend and (args.slim or not args.start_from):
        raise ValueError("--blend is for a fine-tuning; give --start-from, without --slim")
    if args.threads:
        torch.set_num_threads(args.threads)
        cv2.setNumThreads(args.threads)
    run = Run(
        folder=args.run,
        name=args.name or recipe.name,
        seed=args.seed,
        rounds=args.rounds,
        device="cpu" if args.slim else _device(args.device),
        pretrained=not (args.start_from or args.random_start),
        start_from=args.start_from,
        validation=args.validate,
        classes=args.classes,
    )
    figures = recipe.figures if args.figures is None else args.figures
    if args.daylight and not recipe.grey:
        raise ValueError("--daylight is for --recipe thermal; give these photos as --data")
    if recipe.grey and args.judge_crops:
        raise ValueError("the judge knows only daylight; leave out --judge-crops")
    frames = training_frames(args.data, run.validation, run.classes)
    by_day = training_frames(args.daylight, None, run.classes) if args.daylight else []
    settings = {"recipe": recipe.name, "figures": figures, "depth": args.depth, "width": args.width}
    start_from = args.start_from and str(args.start_from)
    settings |= {"start-from": start_from, "slim": args.slim or None}
    run.begin(settings, fingerprint(frames + by_day))
    rng = np.random.default_rng(run.seed)
    real = read_grounds(rng, frames, recipe)
    stock = gather_stock(rng, recipe, real, read_grounds(rng, by_day, RGB), figures, run.folder)
    if recipe is RETINANET:
        train_retinanet(stock, run, Size(args.depth, args.width, args.tile), args.steps)
        run.check("float")
    else:
        crops = (
            recipe.judge_crops * (not args.random_start)
            if args.judge_crops is None
            else args.judge_crops
        )
        amounts = Amounts(args.first_steps, crops, args.second_steps, args.tuning_steps, args.blend)
        if args.slim:
            train_slim(stock, run, args.start_from, amounts)
        else:
            train_cascade(stock, run, amounts)
        run.check_int8()
    model = run.folder / ("float" if recipe is RETINANET else "int8")
    log.info("done; try it with: sarspot scan PHOTOS --out DIR --model %s", model)


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def positive(text: str) -> int:
    if count(text) == 0:
        raise ValueError(text)
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


def _add_training_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, help="a folder for checkpoints and results; training resumes from it")
    add("--data", type=Path, action="append", required=True,
        help="photos with VOC, YOLO, COCO or JSON lines labels; may be repeated")  # fmt: skip
    add("--validate", type=Path, metavar="DATA", help="other such photos, to score each round on")
    add("--class", dest="classes", action="append", default=[], metavar="NAME",
        help="a class to take as people, besides person and human; may be repeated")  # fmt: skip
    add("--recipe", type=str.lower, choices=RECIPES, default="rgb")
    add("--name", help="the model's name in its manifest [default: the recipe's]")
    add("--figures", type=count, help="how many people to draw [default: the recipe's]")
    add("--rounds", type=positive, default=5, help="how often to mine and validate")
    add("--random-start", action="store_true", help="download no pretrained weights")
    add("--device", help="such as cpu or cuda [default: cuda if there is one]")
    add("--threads", type=positive, help="[default: one per core]")
    add("--seed", type=count, default=0)

    add = parser.add_argument_group("rgb and thermal").add_argument
    add("--start-from", type=Path, metavar="MODEL", help="fine-tune this model folder")
    add("--blend", type=share, default=0.0, metavar="SHARE",
        help="afterwards go this much of the way back to that model, from 0 to 1")  # fmt: skip
    add("--slim", action="store_true", help="halve that model's work instead, on the CPU")
    add("--daylight", type=Path, action="append", default=[], metavar="DATA",
        help="for thermal: photos whose outlines and ground are drawn as if warm")  # fmt: skip
    add("--first-steps", type=count, default=30_000)
    add(
        "--judge-crops",
        type=count,
        help="how many close-ups the judge learns from; 0 for no judge [default: the recipe's]",
    )
    add("--second-steps", type=count, default=8_000)
    add("--tuning-steps", type=count, default=200, help="of quantization-aware fine-tuning")

    add = parser.add_argument_group("retinanet").add_argument
    add("--depth", type=int, choices=DEPTHS, default=18, help="of the ResNet; the paper has 152")
    add("--width", type=positive, default=256, help="the channels of the pyramid and the heads")
    add("--tile", type=positive, default=512, metavar="PX", help="the side of a training tile")
    add("--steps", type=count, default=20_000)
    parser.set_defaults(command=train)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m sarspot_train", description=__doc__)
    commands = parser.add_subparsers(required=True)
    _add_training_options(commands.add_parser("train", help="train, quantize and export"))
    demo = commands.add_parser("demo-scene", help="draw the scene of `sarspot demo`")
    demo.add_argument("folder", type=Path)
    demo.add_argument("--seed", type=int, default=0)
    demo.add_argument("--night", dest="draw", action="store_const", const=draw_night_scene,
        default=draw_demo_scene, help="draw the thermal one")  # fmt: skip
    demo.set_defaults(command=lambda args: args.draw(args.folder, args.seed))

    args = parser.parse_args(argv)
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    try:
        args.command(args)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "stopped; the same command goes on from the last checkpoint\n")


if __name__ == "__main__":
    main()
