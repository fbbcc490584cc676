"""From a passage's measured backs to one weight with its interval, or one refusal."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from pig_weight_ros.anatomy import NETWORK_RATIO
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.models.folder import Model
from pig_weight_ros.spread import Z_90
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Back, Passage
from pig_weight_ros.stages.weigher import correct

_AGREEMENT = 0.04  # in log weight; frames of one pig are about 1% apart
_RANGE_MARGIN = math.log(1.2)


@dataclass(frozen=True)
class Record:
    """One passage's result. The weight and its interval are None when it is refused."""

    passage: Passage
    stamp_ns: int
    source: str
    model_id: str
    refusal: Refusal | None = None
    weight_kg: float | None = None
    low_kg: float | None = None
    high_kg: float | None = None
    confidence: float | None = None
    calibrated: bool = False
    frames_used: int = 0
    posture_score: float | None = None
    features: dict[str, float] = field(default_factory=dict)
    keypoints_px: list[list[float]] | None = None
    keypoints_visible: list[bool] | None = None
    floor: Floor | None = None
    backs: list[Back] = field(default_factory=list, repr=False)  # the frames behind the weight

    @property
    def summary(self) -> str:
        if self.refusal:
            return f"refused: {self.refusal.code}"
        return f"{self.weight_kg:.1f} kg ({self.low_kg:.0f}-{self.high_kg:.0f})"

    def as_dict(self) -> dict[str, Any]:
        """The fields that users see, in JSON and in messages."""
        return {
            "passage_id": self.passage.passage_id,
            "stamp": self.stamp_ns / NANOSECONDS,
            "source": self.source,
            "status": "refused" if self.refusal else "weighed",
            "reason": self.refusal.code if self.refusal else "",
            "detail": self.refusal.value if self.refusal else "",
            "weight_kg": self.weight_kg,
            "low_kg": self.low_kg,
            "high_kg": self.high_kg,
            "confidence": self.confidence,
            "calibrated": self.calibrated,
            "model_id": self.model_id,
            "direction": self.passage.direction,
            "frames_used": self.frames_used,
            "posture_score": self.posture_score,
            "features": self.features,
            "keypoints_px": self.keypoints_px,
            "keypoints_visible": self.keypoints_visible,
            "floor": [round(number, 5) for number in self.floor.numbers] if self.floor else None,
        }


def weigh_passage(
    passage: Passage, backs: list[Back], source: str, model: Model, floor: Floor | None = None
) -> Record:
    """The prior, times the network's bounded correction, times the site's calibration.

    `backs` come best first.
    """
    prior = model.manifest.prior
    if not backs:
        return Record(passage, passage.stamp_ns, source, model.model_id, Refusal.INTERRUPTED)

    def record(best: Back, **fields: Any) -> Record:
        sighting = best.sighting
        return Record(
            passage,
            sighting.stamp_ns,
            source,
            model.model_id,
            posture_score=round(sighting.posture_score, 1),
            keypoints_px=np.round(sighting.keypoints_px, 1).tolist(),
            keypoints_visible=sighting.visible.tolist(),
            floor=floor,
            **fields,
        )

    usable = [back for back in backs if not back.sighting.refusal]
    refusals = Counter(back.sighting.refusal for back in backs if back.sighting.refusal)
    # One pig-like frame among several that are not is a fluke, not a pig.
    if not usable or refusals[Refusal.ODD_SHAPE] > len(usable):
        return record(backs[0], refusal=refusals.most_common(1)[0][0])
    logs = np.array([prior.log_kg(back.features) for back in usable])
    agrees = np.abs(logs - np.median(logs)) < _AGREEMENT
    if 2 * agrees.sum() <= len(logs):
        return record(usable[0], refusal=Refusal.INCONSISTENT)
    usable, logs = [back for back, ok in zip(usable, agrees, strict=True) if ok], logs[agrees]

    features = {
        name: round(float(np.mean([b.features[name] for b in usable])), 5)
        for name in usable[0].features
    }
    ratio, network_sd = correct(model, usable)
    features |= {NETWORK_RATIO: round(ratio, 5)} if model.manifest.weigher else {}
    centre, model_sd = prior.log_kg(features), prior.log_sd
    calibration = model.manifest.calibration
    calibrated = calibration is not None and calibration.holds_for(floor)
    if calibration and calibrated:
        centre, model_sd = calibration.apply(centre, features)

    lightest, heaviest = np.log(prior.weight_range_kg)
    beyond = max(0.0, lightest - centre, centre - heaviest)
    if beyond > _RANGE_MARGIN:
        return record(usable[0], refusal=Refusal.OUT_OF_RANGE)
    sd = math.hypot(model_sd, network_sd, float(logs.std()), 0.3 * beyond, _evidence_sd(usable))
    error = NormalDist(0, sd)
    return record(
        usable[0],
        weight_kg=round(math.exp(centre), 2),
        low_kg=round(math.exp(centre - Z_90 * sd), 2),
        high_kg=round(math.exp(centre + Z_90 * sd), 2),
        confidence=round(error.cdf(math.log(1.05)) - error.cdf(math.log(0.95)), 3),
        calibrated=calibrated,
        frames_used=sum(back.frames for back in usable),
        features=features,
        backs=usable,
    )


def _evidence_sd(backs: list[Back]) -> float:
    """What poor frames add to the model's own error. That error is the same in every frame of a
    pig, so more frames shrink only this small part."""
    unseen, bend, slope = np.mean(
        [
            (s.unseen_share, 1 - s.posture_score / 100, s.view_slope)
            for s in (b.sighting for b in backs)
        ],
        axis=0,
    )
    return math.hypot(0.015 / math.sqrt(len(backs)), 0.2 * unseen, 0.06 * bend, 0.05 * slope**2)
