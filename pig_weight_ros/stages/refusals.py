"""Why a pig gets no weight."""

from enum import Enum


class Refusal(Enum):
    """The value says it in words; `code` is what records and messages carry."""

    CLIPPED = "part of the pig was out of view"
    OCCLUDED = "too much of the back was hidden"
    HOLES = "too much of the back had no depth"
    BENT = "the pig was bent"
    NOT_STANDING = "the pig was lying, sitting or mounting"
    OFF_CENTRE = "the pig was seen from too far to the side"
    UNCLEAR = "the pig's outline could not be told from its surroundings"
    ODD_SHAPE = "the proportions are not those of one standing pig"
    OUT_OF_RANGE = "the size is far outside the model's range"
    INCONSISTENT = "the frames disagree about the weight"
    FLOOR_UNSTEADY = "the floor had moved in the view"
    NO_FLOOR = "a weight needs the floor in view, or its distance as floor.camera_height_m"
    INTERRUPTED = "the pig's frames were lost to overload or a stopped node"

    @property
    def code(self) -> str:
        return self.name.lower()
