"""Derives what has gone stale: animals first, since their outliers change their pens' days."""

from pig_weight_ros.herd.animals import summarise_animal
from pig_weight_ros.herd.database import Database, transaction
from pig_weight_ros.herd.pens import summarise_day, summarise_pen
from pig_weight_ros.settings import HerdSettings

_ANIMALS_A_COMMIT = 100


def refresh(db: Database, settings: HerdSettings, today: int | None = None) -> None:
    """Alerts wait for `today` to end: half a day's weights are light, and few."""
    while refresh_some(db, settings, today):
        pass


def refresh_some(db: Database, settings: HerdSettings, today: int | None) -> bool:
    """One short transaction, so that other writers get their turn. False if nothing was stale."""
    with transaction(db):
        query = "SELECT animal_id FROM stale_animals LIMIT ?"
        if animals := db.execute(query, [_ANIMALS_A_COMMIT]).fetchall():
            for (animal_id,) in animals:
                summarise_animal(db, animal_id, today)
                db.execute("DELETE FROM stale_animals WHERE animal_id = ?", [animal_id])
            return True
        (pen,) = db.execute("SELECT min(pen) FROM stale_days").fetchone()
        if pen is None:
            return False
        for (day,) in db.execute("SELECT day FROM stale_days WHERE pen = ?", [pen]).fetchall():
            summarise_day(db, pen, day)
        summarise_pen(db, pen, settings, today)
        db.execute("DELETE FROM stale_days WHERE pen = ?", [pen])
        return True


def is_stale(db: Database) -> bool:
    return db.execute("SELECT 1 FROM stale_days").fetchone() is not None


def close_day(db: Database, pen: str, today: int) -> None:
    """Have the pen's last day before `today` judged, now that it is whole."""
    with transaction(db):
        query = "SELECT max(day) FROM passages WHERE pen = ? AND day < ?"
        if day := db.execute(query, (pen, today)).fetchone()[0]:
            db.execute("INSERT OR IGNORE INTO stale_days VALUES (?, ?)", (pen, day))
            db.execute(
                "INSERT OR IGNORE INTO stale_animals SELECT animal_id FROM passages "
                "WHERE pen = ? AND day = ? AND animal_id != ''",
                (pen, day),
            )
