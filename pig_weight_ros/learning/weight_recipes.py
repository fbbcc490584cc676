"""What can be chosen about a weight network and its training, and the named choices."""

from typing import Any, Literal

from pydantic import Field

from pig_weight_ros.anatomy import FEATURES, PAPER_FEATURES
from pig_weight_ros.models.manifest import PatchForm
from pig_weight_ros.settings import Group

Fusion = Literal["confidence", "late", "early", "color", "depth", "none"]


class Recipe(Group):
    fusion: Fusion = "confidence"  # "none" is the point-cloud paper's CNN on features alone
    backbone: str = "convnextv2_atto"  # any of timm's
    backbone_options: dict[str, Any] = Field(default_factory=dict)
    pretrained: bool = False  # timm's weights; the published ConvNeXtV2 ones are non-commercial
    pyramid_width: int = Field(default=256, ge=8, le=1024)
    form: PatchForm = "metric"
    features: tuple[str, ...] = ()
    profile: bool = False  # also take the patch's widths and heights as numbers
    on_prior: bool = False  # predict a change to the prior, not the weight itself
    uncertainty: bool = False
    color_dropout: float = Field(default=0.0, ge=0, le=1)
    pretrain_epochs: int = Field(default=0, ge=0)  # of FCMAE
    epochs: int = Field(default=130, ge=1)
    batch: int = Field(default=20, ge=1)
    learning_rate: float = Field(default=1.25e-4, gt=0)
    weight_decay: float = Field(default=0.1, ge=0)


RECIPES = {
    "compact": Recipe(
        backbone_options={"depths": (1, 1, 2, 1), "dims": (16, 32, 48, 64)},
        pyramid_width=32,
        features=FEATURES,
        profile=True,
        on_prior=True,
        uncertainty=True,
        color_dropout=0.5,
        pretrain_epochs=1,
        epochs=8,
        batch=32,
        learning_rate=2e-3,
        weight_decay=0.05,
    ),
    "paper": Recipe(backbone="convnextv2_base", form="paper", pretrain_epochs=50),
    "feature-cnn": Recipe(
        fusion="none",
        features=PAPER_FEATURES,
        epochs=150,
        batch=32,
        learning_rate=3e-3,
        weight_decay=0.01,
    ),
}
