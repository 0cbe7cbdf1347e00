"""What differs from one kind of model to another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """`scale` is network pixels for each pixel of the photo."""

    name: str
    scale: float
    ground_cm_per_px: tuple[float, float]
    figures: int
    # The least, usual and most length of a person, in the pixels that the first network sees.
    person_px: tuple[float, float, float]
    # The least and most that a photo is magnified by, for that network.
    zooms: tuple[float, float]
    # Of that network's pixels, in each round.
    mined_megapixels: float
    # The share of pictures that stay the right way up.
    upright_share: float = 0
    # A close-up's side is `context` times the longer side of the box, and `margin_px` more.
    context: float = 1.5
    margin_px: float = 10.0
    # The least, usual and most length of a person in a close-up. More would show no more detail.
    close_up_px: tuple[float, float, float] = (12, 44, 72)
    # Drawn and cut-out people make up the rest of the examples.
    most_real_share: float = 0.45
    grey: bool = False
    judge_crops: int = 0


RGB = Recipe(
    "rgb",
    scale=0.5,
    ground_cm_per_px=(1.2, 4.0),
    figures=4_000,
    person_px=(7, 20, 56),
    zooms=(0.25, 0.95),
    mined_megapixels=200,
    judge_crops=36_000,
)
THERMAL = Recipe(
    "thermal",
    scale=1.5,
    ground_cm_per_px=(4.0, 16.0),
    figures=3_000,
    person_px=(8, 26, 64),
    zooms=(0.7, 1.9),
    mined_megapixels=150,
    upright_share=0.85,
    most_real_share=0.65,
    context=1.6,
    margin_px=16.0,
    close_up_px=(7, 20, 72),
    grey=True,
)
RETINANET = Recipe(
    "retinanet",
    scale=1.0,
    ground_cm_per_px=(1.2, 4.0),
    figures=4_000,
    person_px=(24, 70, 150),
    zooms=(0.55, 1.5),
    mined_megapixels=40,
)
RECIPES = {recipe.name: recipe for recipe in (RGB, THERMAL, RETINANET)}
