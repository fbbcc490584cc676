"""The four stages in order, for callers without ROS. The nodes wrap the same stages."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.models.folder import Model
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.cutout import stand_on_floor, without_floor
from pig_weight_ros.stages.features import BackMeasurer
from pig_weight_ros.stages.passages import WeightEstimator
from pig_weight_ros.stages.quality import QualityGate
from pig_weight_ros.stages.reports import Pig, Report
from pig_weight_ros.stages.segmentation import Segmenter
from pig_weight_ros.stages.weight import Record

Watcher = Callable[[Frame, Report[Pig], list[Record]], None]


class Pipeline:
    """Weighs one recording. A still is a recording of one frame."""

    def __init__(self, settings: Settings, model: Model, watch: Watcher | None = None) -> None:
        self._watch = watch
        self.gate = QualityGate(settings.quality)
        self.segmenter = Segmenter(settings, model)
        self.measurer = BackMeasurer(settings)
        self.estimator = WeightEstimator(model)

    def run(self, frames: Iterable[Frame]) -> Iterator[tuple[Record, Pig]]:
        """Each passage's final record, with the pig as it looked in the record's frame."""
        for frame in frames:
            gated = self.gate.judge(frame)
            pigs = self.segmenter.process(gated)
            # Only a watcher has a use for provisional weights.
            backs = self.measurer.process(pigs if self._watch else _closings(pigs))
            records = self.estimator.process(backs)
            if self._watch:
                self._watch(frame, pigs, records)
            yield from _finals(records, pigs)
        pigs = self.segmenter.finish()
        yield from _finals(self.estimator.process(self.measurer.process(pigs)), pigs)

    def run_cloud(self, frame: Frame) -> Iterator[tuple[Record, Pig]]:
        """A still that may hold the pig alone. Without a floor it is measured, but not weighed."""
        floor = self.segmenter.floor
        stood = stand_on_floor(frame, floor.floor)
        if stood is None:
            yield from self.run([frame])
            return
        for record, pig in self.run([stood]):
            yield (record if floor.given else without_floor(record)), pig


def _closings(pigs: Report[Pig]) -> Report[Pig]:
    closed = {passage.passage_id for passage in pigs.passages if passage.closed}
    return replace(pigs, items=[pig for pig in pigs.items if pig.sighting.passage_id in closed])


def _finals(records: list[Record], pigs: Report[Pig]) -> Iterator[tuple[Record, Pig]]:
    by_frame = {(pig.sighting.passage_id, pig.sighting.stamp_ns): pig for pig in pigs.items}
    for record in records:
        if record.passage.closed:
            yield record, by_frame[record.passage.passage_id, record.stamp_ns]
