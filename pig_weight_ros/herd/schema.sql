-- Format 1. A day is a local date as Python's ordinal; a stamp is Unix seconds.

-- One row for each pig that passed, with its newest estimate, and for each imported weight.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    passage_id TEXT NOT NULL UNIQUE,
    stamp REAL NOT NULL,
    day INTEGER NOT NULL,
    aisle TEXT,                          -- null when imported
    source TEXT NOT NULL,
    pen TEXT NOT NULL,
    animal_id TEXT NOT NULL DEFAULT '',
    model_id TEXT NOT NULL DEFAULT '',   -- empty when a scale weighed it
    weight_kg REAL,
    low_kg REAL,
    high_kg REAL,
    calibrated INTEGER,
    reason TEXT NOT NULL DEFAULT '',
    flag TEXT NOT NULL DEFAULT '',       -- why the weight is left out of the figures
    scale_kg REAL
);
CREATE INDEX by_animal ON passages (animal_id, day) WHERE animal_id != '';
CREATE INDEX by_pen ON passages (pen, day);
CREATE INDEX by_aisle ON passages (aisle, stamp) WHERE aisle IS NOT NULL;
CREATE INDEX on_scale ON passages (animal_id, day) WHERE model_id = '';

-- Each model's whole record of a passage, as JSON.
CREATE TABLE estimates (
    id INTEGER PRIMARY KEY,
    passage INTEGER NOT NULL REFERENCES passages,
    model_id TEXT NOT NULL,
    passage_id TEXT NOT NULL,            -- as this model named it
    record TEXT NOT NULL,
    UNIQUE (passage, model_id),
    UNIQUE (passage_id, model_id)
);

CREATE TABLE tag_reads (
    aisle TEXT, stamp REAL, value TEXT, PRIMARY KEY (aisle, stamp, value)
) WITHOUT ROWID;
CREATE TABLE scale_readings (
    aisle TEXT, stamp REAL, value REAL, PRIMARY KEY (aisle, stamp, value)
) WITHOUT ROWID;

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    pen TEXT NOT NULL,
    animal_id TEXT NOT NULL,
    day INTEGER NOT NULL,
    cleared_day INTEGER,
    text TEXT NOT NULL
);
CREATE INDEX by_subject ON alerts (animal_id, kind);

-- What MQTT has to deliver. A row for an alert stays, so that it is sent once.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    aisle TEXT NOT NULL,
    estimate INTEGER UNIQUE,
    alert INTEGER UNIQUE,
    sent INTEGER NOT NULL DEFAULT 0
);

-- The rest is derived, so that no reader has to go through the passages. The stale tables list what
-- is still to be derived, and are written in the same transaction as the passage.
CREATE TABLE stale_animals (animal_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE stale_days (pen TEXT, day INTEGER, PRIMARY KEY (pen, day)) WITHOUT ROWID;

CREATE TABLE pen_days (
    pen TEXT, day INTEGER, model_id TEXT,
    passages INTEGER, weighed INTEGER, animals INTEGER,
    tagged INTEGER,                      -- whether most weights had a tag
    count INTEGER, mean_kg REAL, sd_kg REAL,
    PRIMARY KEY (pen, day, model_id)
) WITHOUT ROWID;

CREATE TABLE animals (
    animal_id TEXT PRIMARY KEY, pen TEXT, seen_day INTEGER,
    missed INTEGER NOT NULL DEFAULT 0,   -- its pen's weighing days since then
    growth TEXT
) WITHOUT ROWID;
CREATE INDEX in_pen ON animals (pen);

CREATE TABLE pens (
    pen TEXT PRIMARY KEY, seen_day INTEGER, tagged INTEGER, sd_kg REAL, calibrated INTEGER,
    drift_share REAL, pairs INTEGER, growth TEXT
);

-- Daily weights as JSON, on the newest model's level.
CREATE TABLE curves (kind TEXT, name TEXT, days TEXT, kg TEXT, PRIMARY KEY (kind, name));
