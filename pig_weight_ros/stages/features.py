"""The dorsal features stage: from a pig's crop to the measures of its back."""

from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.spatial import ConvexHull

from pig_weight_ros.anatomy import Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import Window
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.cloud import clean_trunk
from pig_weight_ros.stages.patch import Patch
from pig_weight_ros.stages.patchwork import piece_together
from pig_weight_ros.stages.posture import head_pitch_rad
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import MAX_PARTIAL_SHARE, Back, Pig, Report, Sighting
from pig_weight_ros.stages.sighting import unseen_refusal
from pig_weight_ros.stages.silhouette import slice_trunk
from pig_weight_ros.stages.trunk import Trunk, fit_trunk

# Tape-measured pigs lie three SDs inside these; two pigs merged, a dog or a calf do not.
_MEAN_WIDTH_RANGE = (0.222, 0.46)  # over the trunk's length
_LOWEST = 0.5  # height over length
_TALLEST = 1.62  # height in metres, for a square metre of back
_REMEMBERED = 128  # backs
_GIRTHS = {
    "shoulder_width_m": (0.7, 0.97, 1),
    "belly_width_m": (0.32, 0.67, -1),
    "hip_width_m": (0.05, 0.3, 1),
}


class BackMeasurer:
    """Remembers the backs of open passages, whose best frames come again when they close."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._known: dict[tuple[str, Window], Back] = {}

    def process(self, report: Report[Pig]) -> Report[Back]:
        backs = []
        for _, group in groupby(report.items, lambda pig: pig.sighting.passage_id):
            pigs = list(group)
            singly = [self._measure(pig) for pig in pigs]
            partial = [pig for pig, back in zip(pigs, singly, strict=True) if back.sighting.partial]
            pieced = len(partial) > 1 and not any(back.features for back in singly)
            backs += [measure_pieces(partial, self._settings)] if pieced else singly
        live = {passage.passage_id for passage in report.passages if not passage.closed}
        kept = [(key, back) for key, back in self._known.items() if key[0] in live]
        self._known = dict(kept[-_REMEMBERED:])
        return Report(report.stamp_ns, report.source, report.passages, backs, report.floor)

    def _measure(self, pig: Pig) -> Back:
        key = (pig.sighting.passage_id, pig.outline.crop.window)
        if key not in self._known:
            self._known[key] = measure_back(pig, self._settings)
        return self._known[key]


def measure_back(pig: Pig, settings: Settings) -> Back:
    if pig.sighting.refusal:
        return Back(pig.sighting, {})
    points, unseen = clean_trunk(pig.outline, settings.cloud)
    sighting = replace(pig.sighting, unseen_share=unseen)
    if unseen > settings.passage.max_unseen_share:
        return Back(replace(sighting, refusal=unseen_refusal(pig.outline)), {})
    back = _measured(sighting, trunk_of(pig, points), 1)
    return replace(back, patch=Patch.of(pig.outline, pig.ground_m)) if back.features else back


def measure_pieces(pigs: list[Pig], settings: Settings) -> Back:
    """One back from several frames, none of which shows enough of it."""
    cleaned = [(pig, *clean_trunk(pig.outline, settings.cloud)) for pig in pigs]
    trunks = [
        trunk_of(pig, points) for pig, points, unseen in cleaned if unseen <= MAX_PARTIAL_SHARE
    ]
    if len(trunks) > 1:
        trunk, never_seen = piece_together(trunks, settings.cloud.voxel_m)
        if never_seen <= settings.passage.max_unseen_share:
            # The sighting keeps one frame's unseen share, and so widens the interval.
            return _measured(replace(pigs[0].sighting, refusal=None), trunk, len(trunks))
    return Back(replace(pigs[0].sighting, refusal=unseen_refusal(pigs[0].outline)), {})


def _measured(sighting: Sighting, trunk: Trunk, frames: int) -> Back:
    features = trunk_features(trunk)
    if not _pig_shaped(features):
        return Back(replace(sighting, refusal=Refusal.ODD_SHAPE), {})
    return Back(sighting, features, frames)


def trunk_of(pig: Pig, points_m: Array) -> Trunk:
    outline = pig.outline
    slices = slice_trunk(outline.share(Part.TRUNK), outline.share(Part.TRUNK, Part.HEAD, Part.TAIL))
    return fit_trunk(
        slices, points_m, outline.crop.window, pig.ground_m, head_pitch_rad(outline.keypoints_m)
    )


def girths(trunk: Trunk) -> dict[str, tuple[int, float]]:
    """Where along the trunk each width is taken, and what it is. The belly's is the narrowest."""
    widths = np.convolve(2 * trunk.half_widths_m, np.full(11, 1 / 11), "same")
    found = {}
    for name, (start, stop, sign) in _GIRTHS.items():
        part = _stretch(trunk, start, stop)
        step = part.start + int(np.argmax(sign * widths[part]))
        found[name] = (step, float(widths[step]))
    return found


def trunk_features(trunk: Trunk) -> dict[str, float]:
    """The point-cloud paper's six features, then length, height and volume above the floor."""
    widths = 2 * trunk.half_widths_m
    mean_heights = trunk.tops_m - (1 - np.pi / 4) * trunk.dome * trunk.half_widths_m
    hull = ConvexHull(trunk.points_m, qhull_options="QJ")

    features = {
        "envelope_volume_m3": hull.volume,
        "envelope_area_m2": hull.area,
        "projection_area_m2": widths.mean() * trunk.length_m,
        **{name: width for name, (_, width) in girths(trunk).items()},
        "length_m": trunk.length_m,
        # Over the loin, which moves least when the pig crouches behind or stoops in front.
        "height_m": trunk.tops_m[_stretch(trunk, 0.2, 0.6)].mean(),
        "volume_m3": (widths * mean_heights).mean() * trunk.length_m,
    }
    return {name: float(value) for name, value in features.items()}


def _stretch(trunk: Trunk, start: float, stop: float) -> slice:
    return slice(int(start * len(trunk.tops_m)), int(stop * len(trunk.tops_m)))


def _pig_shaped(features: dict[str, float]) -> bool:
    length, height, area = (
        features[name] for name in ("length_m", "height_m", "projection_area_m2")
    )
    # Piglets are leggier than sows, so the limit falls a little with size.
    tallest = _TALLEST * area**0.45
    return (
        _MEAN_WIDTH_RANGE[0] < area / length**2 < _MEAN_WIDTH_RANGE[1]
        and _LOWEST * length < height < tallest
        and min(features.values()) > 0
    )
