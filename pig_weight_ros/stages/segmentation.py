"""The segmenter stage: it alone opens and closes passages, and chooses the frames to measure."""

import zlib
from dataclasses import dataclass, field

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.camera.height_map import make_height_map
from pig_weight_ros.camera.steady_floor import SteadyFloor
from pig_weight_ros.models.folder import Model
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.choice import Choice
from pig_weight_ros.stages.finding import Detection, find_pigs, same_pig
from pig_weight_ros.stages.quality import GatedFrame
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Passage, Pig, Report
from pig_weight_ros.stages.search import Search
from pig_weight_ros.stages.sighting import Glimpse
from pig_weight_ros.stages.tracking import Track, Tracker

_CONFIRMING_FRAMES = 3
_CLOCK_STEP_NS = NANOSECONDS // 2  # a clock that is being corrected steps back by less
_LOOK_IN_NS = 2 * NANOSECONDS
_REMEMBER_CLOSED_NS = 5 * NANOSECONDS


@dataclass
class _Visit:
    choice: Choice
    provisional: Pig | None = None
    came_in: bool = False
    early: list[Pig] = field(default_factory=list)  # goes with the next report, to be measured


class Segmenter:
    def __init__(self, settings: Settings, model: Model) -> None:
        self.floor = SteadyFloor(settings.floor)
        self._settings, self._region = settings.passage, settings.region
        self.use_model(model)
        self._tracker = Tracker(settings.passage.lost_after_s)
        self._search = Search()
        self._visits: dict[Track, _Visit] = {}
        self._closed: list[tuple[int, Passage, dict[int, Array]]] = []  # with keypoints, by stamp
        self._detections: list[Detection] = []
        self._view_ns: int | None = None
        self._stamp_ns, self._source = 0, ""

    def use_model(self, model: Model) -> None:
        self._finder, self._outliner = model.finder, model.outliner

    def process(self, gated: GatedFrame) -> Report[Pig]:
        frame = gated.frame
        # A clock that jumps back, as when a bag loops, starts a new stream.
        pigs = []
        if frame.stamp_ns < self._stamp_ns - _CLOCK_STEP_NS:
            pigs = self._close(self._tracker.end_all())
            self._closed = [
                (frame.stamp_ns - _REMEMBER_CLOSED_NS, p, {}) for _, p, _ in self._closed
            ]
        self._stamp_ns, self._source = frame.stamp_ns, frame.source

        new_view, self._view_ns = gated.view_ns != self._view_ns, gated.view_ns
        floor = self.floor.update(frame) if new_view else self.floor.floor
        if new_view:
            self._detections = self._find(frame, floor) if floor else []
        tracks, ended = self._tracker.update(self._detections, frame.stamp_ns)
        pigs += self._close(ended)
        for number, track in enumerate(tracks):
            if track not in self._visits:
                self._visits[track] = _Visit(
                    Choice(self._passage_id(frame, number), self._settings)
                )
            if new_view and floor:
                steady, given = self.floor.steady, self.floor.given
                pigs += self._see(
                    track, Glimpse(track.last, frame, gated.verdict, floor, steady, given)
                )
        for visit in self._visits.values():
            pigs, visit.early = pigs + visit.early, []
        return self._report(pigs)

    def look_ahead(self) -> None:
        """Between frames, take one look at the best frames of a pig that is walking out. All at
        once, when its passage closes, they would hold up the frames behind them."""
        for track, visit in self._visits.items():
            if track.leaving and visit.provisional and (glimpse := visit.choice.next_wanted()):
                pig = visit.choice.look(self._outliner, glimpse)
                visit.early = [pig] if pig and not pig.sighting.refusal else []
                return

    def finish(self) -> Report[Pig]:
        """The stream has ended: close every passage."""
        self._view_ns, self._search = None, Search()
        report = self._report(self._close(self._tracker.end_all()))
        self._closed.clear()
        return report

    def _find(self, frame: Frame, floor: Floor) -> list[Detection]:
        known = [track.last.keypoints_m for track in self._tracker.tracks]
        part = self._search.narrow(make_height_map(frame, floor), frame.stamp_ns, known)
        return find_pigs(self._finder, part, frame, floor, self._region) if part else []

    def _passage_id(self, frame: Frame, number: int) -> str:
        """The digest tells apart recordings whose clocks all start at the same time."""
        digest = zlib.crc32(frame.depth_mm.tobytes(), number)
        return f"{self._settings.aisle or 'aisle'}-{frame.stamp_ns // 1_000_000}-{digest:08x}"

    def _see(self, track: Track, glimpse: Glimpse) -> list[Pig]:
        """Shortlist the frame, and measure it at once if the pig still lacks a provisional
        weight."""
        visit = self._visits[track]
        visit.came_in |= bool(glimpse.detection.in_view[Keypoint.BACK])
        fresh = visit.choice.shortlist.offer(glimpse)
        if visit.provisional or not fresh or track.frames < _CONFIRMING_FRAMES:
            return []
        # Wait for a view from above, unless the pig is not coming any nearer.
        approaching = track.velocity_m_s @ track.last.position_m < -0.05
        if glimpse.cost > (0.55 if approaching else 1.5):
            return []
        pig = visit.choice.look(self._outliner, glimpse)
        if pig is None or pig.sighting.refusal:
            return []
        visit.provisional = pig
        return [pig]

    def _close(self, tracks: list[Track]) -> list[Pig]:
        pigs = []
        for track in tracks:
            visit = self._visits.pop(track)
            best = visit.choice.decide(self._outliner, visit.provisional) if visit.came_in else []
            passage = self._passage(track, visit, closed=True)
            if best and not (_fleeting(track, passage, best) or self._counted(best)):
                places = {pig.sighting.stamp_ns: pig.outline.keypoints_m for pig in best}
                self._closed.append((self._stamp_ns, passage, places))
                pigs += best
        return pigs

    def _counted(self, best: list[Pig]) -> bool:
        """Whether a closed passage already holds this pig: two tracks can settle on one animal."""
        return any(
            same_pig(pig.outline.keypoints_m, places[pig.sighting.stamp_ns])
            for _, _, places in self._closed
            for pig in best
            if pig.sighting.stamp_ns in places
        )

    def _passage(self, track: Track, visit: _Visit, closed: bool) -> Passage:
        here = track.last.keypoints_m if track.last_ns == self._stamp_ns and not closed else None
        return Passage(
            visit.choice.passage_id, track.first_ns, self._tracker.direction(track), closed, here
        )

    def _report(self, pigs: list[Pig]) -> Report[Pig]:
        self._closed = [c for c in self._closed if self._stamp_ns - c[0] <= _REMEMBER_CLOSED_NS]
        live = [
            self._passage(track, visit, closed=False)
            for track, visit in self._visits.items()
            if track.frames >= _CONFIRMING_FRAMES and visit.came_in
        ]
        closed = [passage for _, passage, _ in self._closed]
        return Report(self._stamp_ns, self._source, closed + live, pigs, self.floor.floor)


def _fleeting(track: Track, passage: Passage, best: list[Pig]) -> bool:
    """A phantom that showed for a frame or two, or a pig that only looked in at the view's edge.

    Either has vanished from a running stream; a still, which shows only once, is neither.
    """
    brief = track.last_ns - track.first_ns < _LOOK_IN_NS
    looked_in = brief and passage.direction == 0 and best[0].sighting.refusal is Refusal.CLIPPED
    return track.missed and (track.frames < _CONFIRMING_FRAMES or looked_in)
