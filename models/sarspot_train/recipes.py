"""What differs from one kind of model to another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weighting:
    """How a two-stage model's evidence adds up to a score; see docs/models.md."""

    first_weight: float = 1.0
    second_weight: float = 0.5
    rarity_weight: float = 0.0
    bias: float = 0.0
    hit_score: float = 0.15
    list_score: float = 0.03
    first_box_share: float = 0.0
    # People are labelled a little more loosely than figures are drawn.
    box_growth: float = 1.0


@dataclass(frozen=True)
class Recipe:
    """`scale` is network pixels for each pixel of the photo."""

    name: str
    scale: float
    ground_cm_per_px: tuple[float, float]
    figures: int
    weighting: Weighting
    # Of network pixels, in each round.
    mined_megapixels: float
    grey: bool = False
    again_at_half_scale: bool = False
    # The least and most that a photo of real people is magnified by.
    zooms: tuple[float, float] = (0.6, 1.5)
    # The share of pictures that stay the right way up.
    upright_share: float = 0.0

    @property
    def drawing_zoom(self) -> float:
        """The generator's sizes are for a half-size picture."""
        return 2 * self.scale


RGB = Recipe(
    "rgb",
    scale=0.5,
    ground_cm_per_px=(1.2, 4.0),
    figures=12_000,
    weighting=Weighting(
        first_weight=0.7,
        rarity_weight=0.6,
        bias=-1.6,
        hit_score=0.33,
        list_score=0.08,
        first_box_share=0.2,
        box_growth=1.0625,
    ),
    mined_megapixels=200,
    again_at_half_scale=True,
)
THERMAL = Recipe(
    "thermal",
    scale=2.0,
    ground_cm_per_px=(4.0, 16.0),
    figures=0,
    weighting=Weighting(first_box_share=0.4, box_growth=1.03125),
    mined_megapixels=250,
    grey=True,
    zooms=(0.87, 1.15),
    upright_share=0.93,
)
RETINANET = Recipe(
    "retinanet",
    scale=1.0,
    ground_cm_per_px=(1.2, 4.0),
    figures=4_000,
    weighting=Weighting(),
    mined_megapixels=40,
)
RECIPES = {recipe.name: recipe for recipe in (RGB, THERMAL, RETINANET)}
