"""How much feed a pig of some weight should get in a day. It is advice, not a ration."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from pig_weight_ros import tables
from pig_weight_ros.errors import InputError
from pig_weight_ros.settings import HerdSettings

_FROM = tables.Heading(
    "weight", "from fromweight weightfrom min minweight " + tables.WEIGHT.synonyms
)
_FEED = tables.Heading(
    "feed", "feed feedperday feedday feedd dailyfeed feedintake intake perday allowance futter"
)
_DIET = tables.Heading("diet", "diet ration phase")
_MJ_PER_KCAL = 0.004184
_EQUATION_KG = 20, 150
# Metabolisable energy eaten freely, a * (1 - exp(-exp(b) * kg^c)) kcal a day, by gilts and by
# barrows: National Research Council, Nutrient Requirements of Swine, 2012, chapter 8.
_GILTS, _BARROWS = (10967, -3.803, 0.9072), (10447, -4.283, 1.0843)


@dataclass(frozen=True)
class Advice:
    kg_per_day: float | None = None
    diet: str = ""


class FeedPlan:
    def __init__(self, settings: HerdSettings) -> None:
        self._mj_per_kg = settings.feed_mj_per_kg
        path = Path(settings.feed_table).expanduser()
        self._steps = _read_steps(path) if settings.feed_table else {}
        self._starts = sorted(self._steps)
        self.source = (
            f"the farm's table {path.name}"
            if self._steps
            else f"the NRC (2012) intake of gilts and barrows, at {self._mj_per_kg:g} MJ ME a kg"
        )

    def advice(self, weight_kg: float) -> Advice:
        """Empty outside the equation's range, or below the table's first row."""
        if self._steps:
            step = bisect_right(self._starts, weight_kg)
            return self._steps[self._starts[step - 1]] if step else Advice()
        if not _EQUATION_KG[0] <= weight_kg <= _EQUATION_KG[1]:
            return Advice()
        kcal = [a * (1 - math.exp(-math.exp(b) * weight_kg**c)) for a, b, c in (_GILTS, _BARROWS)]
        return Advice(round(sum(kcal) / 2 * _MJ_PER_KCAL / self._mj_per_kg, 2))


def _read_steps(path: Path) -> dict[float, Advice]:
    """Each row holds from its weight up to the next row's."""
    table = tables.read_table(path, [_FEED, _FROM, _DIET])
    start, feed, diet = table.require(_FROM), table.require(_FEED), table.find(_DIET)
    starts, amounts = tables.read_weights(start).kg, tables.read_weights(feed).kg
    steps: dict[float, Advice] = {}
    for i, (line, kg, amount) in enumerate(zip(table.lines, starts, amounts, strict=True)):
        if kg is None or kg in steps:
            raise start.fault(line, start.cells[i], "is empty or repeated; give each weight once")
        if amount is None or not 0 < amount < 15:
            raise feed.fault(line, feed.cells[i], "is not one pig's feed for a day; check the unit")
        steps[kg] = Advice(round(amount, 2), diet.cells[i] if diet else "")
    if not steps:
        raise InputError(f"{path}: no rows under the header; check the file")
    return steps
