"""The weight estimator stage: exactly one final record a passage, and a provisional one before."""

from dataclasses import dataclass, field, replace

from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.models.folder import Model
from pig_weight_ros.stages.reports import Back, Passage, Report
from pig_weight_ros.stages.weigher import check_model
from pig_weight_ros.stages.weight import Record, weigh_passage


@dataclass
class _Open:
    passage: Passage
    source: str
    floor: Floor | None = None
    backs: list[Back] = field(default_factory=list)
    announced: bool = False  # whether it has had its provisional weight


class WeightEstimator:
    def __init__(self, model: Model) -> None:
        self.use_model(model)
        self._open: dict[str, _Open] = {}
        self._done: set[str] | None = None

    def use_model(self, model: Model) -> None:
        """Loads its network first, so that a bad one leaves the old model in place."""
        check_model(model)
        self.model = model

    def process(self, report: Report[Back]) -> list[Record]:
        """Records whose passage is closed are final; the others are provisional."""
        listed = {passage.passage_id for passage in report.passages}
        measured = {back.sighting.passage_id for back in report.items}
        if self._done is None:
            # After a restart, closings that arrive without their backs were published before.
            self._done = {p.passage_id for p in report.passages if p.closed} - measured
        self._done &= listed
        # A passage that is no longer listed was no pig, or a restarted segmenter has it anew.
        self._open = {key: entry for key, entry in self._open.items() if key in listed}

        records = []
        for passage in report.passages:
            key = passage.passage_id
            if key in self._done:
                continue
            entry = self._open.setdefault(key, _Open(passage, report.source))
            entry.passage, entry.floor = passage, report.floor
            news = key in measured and (passage.closed or not entry.announced)
            if news:
                entry.backs = [back for back in report.items if back.sighting.passage_id == key]
            if passage.closed:
                self._done.add(key)
                records.append(self._final(self._open.pop(key)))
            elif news:
                record = weigh_passage(passage, entry.backs, entry.source, self.model, entry.floor)
                entry.announced = not record.refusal
                records += [record] if entry.announced else []
        return records

    def finish(self) -> list[Record]:
        """Upstream has gone quiet: close the open passages with what is known of them."""
        entries, self._open = self._open, {}
        self._done = (self._done or set()) | set(entries)
        return [self._final(entry) for entry in entries.values()]

    def _final(self, entry: _Open) -> Record:
        return weigh_passage(
            replace(entry.passage, closed=True), entry.backs, entry.source, self.model, entry.floor
        )
