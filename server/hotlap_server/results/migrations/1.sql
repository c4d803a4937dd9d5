CREATE TABLE races (
    id TEXT PRIMARY KEY,
    finished_at REAL NOT NULL,  -- seconds since 1970
    course TEXT NOT NULL,       -- SHA-256 of the built track and the setting
    track TEXT NOT NULL,
    setting TEXT NOT NULL,      -- JSON
    contact INTEGER NOT NULL,
    lockstep INTEGER NOT NULL,
    pace TEXT,                  -- these two are set if people raced policies
    winner TEXT,
    result TEXT NOT NULL        -- JSON, as `hotlap race --json` prints it
);
CREATE INDEX races_by_time ON races (finished_at);
CREATE INDEX races_by_course ON races (course);

CREATE TABLE replays (
    race TEXT PRIMARY KEY REFERENCES races ON DELETE CASCADE,
    content BLOB NOT NULL
);

CREATE TABLE cars (
    race TEXT NOT NULL REFERENCES races ON DELETE CASCADE,
    car INTEGER NOT NULL,
    name TEXT NOT NULL,
    identity TEXT NOT NULL,     -- model:SHA-256, service:NAME, human:NAME or driver:ID
    human INTEGER NOT NULL,
    budget_ms REAL NOT NULL,    -- that it ranks under
    best_lap_s REAL,            -- null if it has no lap that ranks
    best_lap INTEGER,
    PRIMARY KEY (race, car)
);

-- Kept apart from the races, so that it outlives those that are forgotten to make room.
CREATE TABLE tally (
    pace TEXT NOT NULL,
    side TEXT NOT NULL,
    wins INTEGER NOT NULL,
    PRIMARY KEY (pace, side)
);
CREATE TRIGGER count_win AFTER INSERT ON races WHEN NEW.winner IS NOT NULL BEGIN
    INSERT INTO tally VALUES (NEW.pace, NEW.winner, 1)
    ON CONFLICT (pace, side) DO UPDATE SET wins = wins + 1;
END;

-- Each driver's best lap and its place, among laps driven under the same conditions.
CREATE VIEW ranking AS
SELECT *, row_number() OVER (
    PARTITION BY course, budget_ms, contact, lockstep ORDER BY best_lap_s, finished_at
) AS place
FROM (
    SELECT cars.*, course, contact, lockstep, finished_at, row_number() OVER (
        PARTITION BY course, budget_ms, contact, lockstep, identity
        ORDER BY best_lap_s, finished_at
    ) AS attempt
    FROM cars JOIN races ON races.id = cars.race
    WHERE best_lap_s IS NOT NULL
)
WHERE attempt = 1;
