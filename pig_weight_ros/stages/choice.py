"""Looks through a closed passage's shortlist, best first, until it has the frames that it needs."""

from collections import Counter

from pig_weight_ros.models.folder import Network
from pig_weight_ros.settings import PassageSettings
from pig_weight_ros.stages.quality import Verdict
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.shortlist import promise_cost
from pig_weight_ros.stages.sighting import Glimpse, sight_pig

_CLEAR_SHARE = 0.02  # a frame with no more of the trunk unseen cannot be bettered
_PIECES = 8


def choose_frames(
    outliner: Network,
    glimpses: list[Glimpse],
    settings: PassageSettings,
    passage_id: str,
    provisional: Pig | None,
) -> list[Pig]:
    """The frames to weigh or to piece together; or one that shows the commonest fault; or none,
    if the closer look shows that this was no pig."""
    looks: list[Pig | None] = []
    usable: list[Pig] = []
    for glimpse in glimpses:
        clear = sum(pig.sighting.unseen_share < _CLEAR_SHARE for pig in usable)
        withheld = glimpse.verdict not in (Verdict.GOOD, Verdict.REPEAT)
        if clear == settings.frames or (usable and (withheld or promise_cost(glimpse) > 2)):
            break
        pig = sight_pig(outliner, glimpse, settings, passage_id)
        looks.append(pig)
        usable += [pig] if pig and not pig.sighting.refusal else []

    best_views = looks[: settings.frames]
    doubted = sum(pig is None or pig.sighting.refusal is Refusal.ODD_SHAPE for pig in best_views)
    if (
        2 * doubted > len(best_views)
        and len(usable) < doubted
        and not (len(looks) == 1 and looks[0])
    ):
        return []
    if usable:
        usable.sort(key=lambda pig: pig.sighting.view_slope + 8 * pig.sighting.unseen_share)
        return usable[: settings.frames]
    refused = [pig for pig in looks if pig]
    partial = [pig for pig in refused if pig.sighting.partial]
    if len(partial) > 1:
        return partial[:_PIECES]
    faults = Counter(pig.sighting.refusal for pig in refused[: settings.frames])
    return (
        [provisional]
        if provisional
        else sorted(refused, key=lambda pig: -faults[pig.sighting.refusal])[:1]
    )
