"""Looks closely at one pig in one frame, and decides whether that frame can be weighed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.models.network import Network
from pig_weight_ros.settings import PassageSettings, Settings
from pig_weight_ros.stages.finding import Detection
from pig_weight_ros.stages.ground import ground_height_m
from pig_weight_ros.stages.outlining import Outline, outline_pig
from pig_weight_ros.stages.posture import is_bent, is_leggy, is_standing, posture_score
from pig_weight_ros.stages.quality import Verdict
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import MAX_PARTIAL_SHARE, Pig, Report, Sighting

MAX_VIEW_SLOPE = 0.75  # 37 degrees; beyond it the far flank is guesswork
MAX_DOUBT = 0.08  # clear pigs, real or simulated, stay under 0.035
_NO_PIG_DOUBT = 0.25
_MAX_MISSING_FLANK = 0.4
_MAX_CLIPPED_SHARE = 0.003


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A detection, with all that is needed to look at it closely later."""

    detection: Detection
    frame: Frame
    verdict: Verdict
    floor: Floor
    floor_steady: bool
    floor_given: bool

    @cached_property
    def cost(self) -> float:
        """Lower is better. Each whole point is a reason why the frame will probably be refused."""
        keypoints = self.detection.keypoints_m
        return (
            view_slope(keypoints, self.floor)
            + (100 - posture_score(keypoints)) / 100
            + 2 * (not self.detection.whole)
            + (not is_standing(keypoints))
            + (not self.floor_steady)
            + (self.verdict is not Verdict.GOOD)
        )


def view_slope(keypoints_m: Array, floor: Floor) -> float:
    x, y, z = keypoints_m[Keypoint.BACK]
    return float(np.hypot(x, y) / max(floor.camera_height_m - z, 0.1))


def sight_pig(
    outliner: Network, glimpse: Glimpse, settings: PassageSettings, passage_id: str
) -> Pig | None:
    """None if the closer look finds no pig."""
    frame, floor = glimpse.frame, glimpse.floor
    outline = outline_pig(outliner, frame, floor, glimpse.detection.keypoints_m)
    if outline is None:
        return None
    keypoints = outline.keypoints_m
    pixels = frame.intrinsics.project(floor.to_camera(keypoints))
    ground = 0.0 if glimpse.floor_given else ground_height_m(outline)
    unseen = 1 - float(outline.seen[outline.inner_trunk].mean())
    if outline.missing_flank > _MAX_MISSING_FLANK:
        unseen = 1.0  # its widths are wrong even where it was seen
    slope = view_slope(keypoints, floor)
    clipped = 1 - outline.crop.in_view[outline.trunk].mean() > _MAX_CLIPPED_SHARE
    # The first fault names the refusal. A mostly hidden pig's posture is only a guess.
    faults = [
        (Refusal.CLIPPED, clipped or not frame.intrinsics.contains(pixels).all()),
        (Refusal.FLOOR_UNSTEADY, not glimpse.floor_steady),
        (unseen_refusal(outline), unseen > MAX_PARTIAL_SHARE),
        (Refusal.ODD_SHAPE, is_leggy(keypoints, ground)),
        (Refusal.NOT_STANDING, not is_standing(keypoints, ground)),
        (Refusal.BENT, is_bent(keypoints, settings.min_posture_score)),
        (Refusal.OFF_CENTRE, slope > MAX_VIEW_SLOPE),
        (unseen_refusal(outline), unseen > settings.max_unseen_share),
        (Refusal.UNCLEAR, outline.doubt > MAX_DOUBT),
    ]
    refusal = next((reason for reason, found in faults if found), None)
    if refusal is Refusal.UNCLEAR and outline.doubt > _NO_PIG_DOUBT:
        return None
    sighting = Sighting(
        passage_id,
        frame.stamp_ns,
        pixels,
        outline.visible,
        posture_score(keypoints),
        unseen,
        slope,
        refusal,
    )
    return Pig(sighting, outline, ground, (frame, floor))


def sight_live_pigs(
    outliner: Network, frame: Frame, report: Report[Pig], settings: Settings
) -> list[Pig]:
    """A close look at every pig in a frame, for people to watch. Weighing looks at a few only."""
    pigs = []
    for passage in report.passages:
        if passage.keypoints_m is not None and report.floor:
            found = Detection(passage.keypoints_m, np.ones(len(Keypoint), bool))
            given = settings.floor.camera_height_m > 0
            glimpse = Glimpse(found, frame, Verdict.GOOD, report.floor, True, given)
            pigs.append(sight_pig(outliner, glimpse, settings.passage, passage.passage_id))
    return [pig for pig in pigs if pig]


def unseen_refusal(outline: Outline) -> Refusal:
    """Name whichever took more of the trunk: something in the way, or missing depth."""
    hidden, seen = (mask[outline.inner_trunk].mean() for mask in (outline.hidden, outline.seen))
    return Refusal.OCCLUDED if hidden > max((1 - seen) / 2, 0.03) else Refusal.HOLES
