"""What farms call their columns."""

import re
import unicodedata
from dataclasses import dataclass, replace

UNITS = {
    word: unit
    for unit, words in {
        "kg": "kg kgs kilo kilos kilogram kilograms",
        "lb": "lb lbs pound pounds",
        "g": "g gr gram grams",
    }.items()
    for word in words.split()
}


def words_of(title: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", title)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=Kg|Lb)", " ", plain).casefold())


def unit_of(title: str) -> str | None:
    return next((UNITS[word] for word in words_of(title) if word in UNITS), None)


@dataclass(frozen=True)
class Heading:
    """A kind of column. Case, punctuation and a unit in its title do not matter."""

    meaning: str
    synonyms: str  # the best first, apart by spaces, with none inside
    option: str = ""  # the command-line option that names this column, for messages
    title: str = ""  # what the user called it; the synonyms then do not count

    def named(self, title: str | None, option: str) -> "Heading":
        return replace(self, title=title or "", option=option)

    def rank(self, title: str) -> int | None:
        """The lower the better; None if this is another column."""
        words = words_of(title)
        if self.title:
            return 0 if words == words_of(self.title) else None
        bare = "".join(word for word in words if word not in UNITS) or (unit_of(title) or "")
        synonyms = self.synonyms.split()
        return synonyms.index(bare) if bare in synonyms else None


WEIGHT = Heading(
    "weight",
    "weight liveweight bodyweight scaleweight netweight pigweight animalweight bw wt mass "
    "gewicht poids peso vægt waga 体重 kg lb",
)
ANIMAL = Heading(
    "animal",
    "animalid animalnumber animalno animal pigid pignumber pigno pig eartag tag tagid tagnumber "
    "tagno eid rfid responder transponder lifenumber ohrmarke tiernummer tier 耳标 id",
)
PASSAGE = Heading("passage", "passageid passage")
PEN = Heading("pen", "pen penid penname pennumber penno location group bucht hok corral 栏 batch")
TIME = Heading(
    "time",
    "time timestamp datetime dateandtime stamp visittime weighedat weighed weightime timeutc "
    "times unixtime zeit uhrzeit heure hora 时间",
)
DATE = Heading(
    "date", "date weighdate weighingdate visitdate dateweighed datum fecha dato 日期 day week"
)
