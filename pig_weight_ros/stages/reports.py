"""What travels between the stages after segmentation."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.stages.outlining import Outline
from pig_weight_ros.stages.patch import Patch
from pig_weight_ros.stages.refusals import Refusal

MAX_PARTIAL_SHARE = 0.45  # of a trunk; with more unseen, the outline of the rest is in doubt too


@dataclass(frozen=True)
class Passage:
    """One pig's visit to the view."""

    passage_id: str
    stamp_ns: int  # when it was first seen
    direction: int
    closed: bool
    keypoints_m: Array | None = None  # where the pig is in this frame, if it was found


@dataclass(frozen=True)
class Sighting:
    """One pig in one chosen frame. `refusal` is None while the frame is fit to weigh."""

    passage_id: str
    stamp_ns: int
    keypoints_px: Array  # (5, 2) in the depth image
    visible: Array  # (5,)
    posture_score: float
    unseen_share: float  # of the trunk
    view_slope: float  # the tangent of the angle from straight down to mid-trunk
    refusal: Refusal | None

    @property
    def partial(self) -> bool:
        """Refused only for a gap in the back, which other frames may fill."""
        gap = self.refusal in (Refusal.OCCLUDED, Refusal.HOLES)
        return gap and self.unseen_share <= MAX_PARTIAL_SHARE


@dataclass(frozen=True)
class Pig:
    sighting: Sighting
    outline: Outline
    ground_m: float
    scene: tuple[Frame, Floor] | None = None  # for drawing; it does not travel between nodes


@dataclass(frozen=True)
class Back:
    """`features` is empty when the sighting is refused."""

    sighting: Sighting
    features: dict[str, float]
    frames: int = 1  # more, if it was pieced together
    patch: Patch | None = None  # for the weight network; a pieced back has none


Item = TypeVar("Item", Pig, Back)


@dataclass(frozen=True)
class Report(Generic[Item]):
    """Sent for every frame. It lists the live and the recently closed passages, so that a lost
    report loses no closing. A passage's items come best first."""

    stamp_ns: int
    source: str
    passages: list[Passage] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    floor: Floor | None = None
