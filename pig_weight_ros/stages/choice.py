"""Looks through a passage's shortlist, best first, until it has the frames that it needs."""

from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from pig_weight_ros.models.network import Network
from pig_weight_ros.settings import PassageSettings
from pig_weight_ros.stages.quality import Verdict
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.shortlist import Shortlist
from pig_weight_ros.stages.sighting import Glimpse, sight_pig

_CLEAR_SHARE = 0.02  # a frame with no more of the trunk unseen cannot be bettered
_PIECES = 8


class Choice:
    """One passage's frames. Each is looked at once, so an early look changes when the time is
    spent, and never what is chosen."""

    def __init__(self, passage_id: str, settings: PassageSettings) -> None:
        self.passage_id, self.shortlist, self._settings = passage_id, Shortlist(), settings
        self._looks: WeakKeyDictionary[Glimpse, Pig | None] = WeakKeyDictionary()

    def look(self, outliner: Network, glimpse: Glimpse) -> Pig | None:
        if glimpse not in self._looks:
            self._looks[glimpse] = sight_pig(outliner, glimpse, self._settings, self.passage_id)
        return self._looks[glimpse]

    def next_wanted(self) -> Glimpse | None:
        """The frame that `decide` would now have to look at first."""
        return next((glimpse for glimpse in self._wanted() if glimpse not in self._looks), None)

    def decide(self, outliner: Network, provisional: Pig | None) -> list[Pig]:
        """The frames to weigh or to piece together; or one that shows the commonest fault; or
        none, if the closer look shows that this was no pig."""
        looks, count = [self.look(outliner, g) for g in self._wanted()], self._settings.frames
        usable = [pig for pig in looks if pig and not pig.sighting.refusal]
        best_views = looks[:count]
        doubted = sum(not pig or pig.sighting.refusal is Refusal.ODD_SHAPE for pig in best_views)
        still = len(looks) == 1 and looks[0]
        if 2 * doubted > len(best_views) and len(usable) < doubted and not still:
            return []
        if usable:
            usable.sort(key=lambda pig: pig.sighting.view_slope + 8 * pig.sighting.unseen_share)
            return usable[:count]
        refused = [pig for pig in looks if pig]
        partial = [pig for pig in refused if pig.sighting.partial]
        if len(partial) > 1:
            return partial[:_PIECES]
        if provisional:
            return [provisional]
        faults = Counter(pig.sighting.refusal for pig in refused[:count])
        return sorted(refused, key=lambda pig: -faults[pig.sighting.refusal])[:1]

    def _wanted(self) -> Iterator[Glimpse]:
        """Each frame must have been looked at before the next is asked for."""
        usable = clear = 0
        for glimpse in self.shortlist.best_first():
            poor = glimpse.verdict not in (Verdict.GOOD, Verdict.REPEAT) or glimpse.cost > 2
            if clear == self._settings.frames or (usable and poor):
                return
            yield glimpse
            if (pig := self._looks[glimpse]) and not pig.sighting.refusal:
                usable, clear = usable + 1, clear + (pig.sighting.unseen_share < _CLEAR_SHARE)
