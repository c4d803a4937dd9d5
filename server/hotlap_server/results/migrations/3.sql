-- The limit on the file's size, as a server's configuration last gave it. One row at most.
CREATE TABLE size_limit (keep_mb REAL NOT NULL);

-- Each driver's best lap under each set of conditions, so that a board need not read the history.
CREATE TABLE best_laps (
    course TEXT NOT NULL,
    lockstep INTEGER NOT NULL,
    contact INTEGER NOT NULL,
    budget_ms REAL NOT NULL,
    identity TEXT NOT NULL,
    lap_s REAL NOT NULL,
    finished_at REAL NOT NULL,
    race TEXT NOT NULL,
    car INTEGER NOT NULL,
    UNIQUE (identity, course, lockstep, contact, budget_ms),
    FOREIGN KEY (race, car) REFERENCES cars ON DELETE CASCADE
);
CREATE INDEX best_laps_in_order
ON best_laps (course, lockstep, contact, budget_ms, lap_s, finished_at, car);
CREATE INDEX best_laps_by_car ON best_laps (race, car);
CREATE INDEX cars_by_lap ON cars (identity, best_lap_s) WHERE best_lap_s IS NOT NULL;

DROP VIEW ranking;
CREATE VIEW ranked_laps AS
SELECT course, lockstep, contact, budget_ms, identity, best_lap_s AS lap_s, finished_at, race, car
FROM cars CROSS JOIN races ON races.id = cars.race
WHERE best_lap_s IS NOT NULL;

INSERT OR IGNORE INTO best_laps SELECT * FROM ranked_laps ORDER BY lap_s, finished_at, car;

CREATE TRIGGER rank_lap AFTER INSERT ON cars BEGIN
    INSERT INTO best_laps SELECT * FROM ranked_laps WHERE race = NEW.race AND car = NEW.car
    ON CONFLICT DO UPDATE SET
        lap_s = excluded.lap_s, finished_at = excluded.finished_at,
        race = excluded.race, car = excluded.car
    WHERE excluded.lap_s < lap_s;
END;

CREATE TRIGGER rank_next_best AFTER DELETE ON best_laps BEGIN
    INSERT INTO best_laps SELECT * FROM ranked_laps
    WHERE (identity, course, lockstep, contact, budget_ms)
        = (OLD.identity, OLD.course, OLD.lockstep, OLD.contact, OLD.budget_ms)
    ORDER BY lap_s, finished_at, car LIMIT 1;
END;
