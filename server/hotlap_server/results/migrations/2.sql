CREATE TABLE drivers (
    id TEXT PRIMARY KEY,        -- the hash of their key
    name TEXT NOT NULL,         -- in their latest race, unless...
    renamed INTEGER NOT NULL DEFAULT 0  -- ...the operator has set it
);

ALTER TABLE cars ADD COLUMN driver TEXT;  -- who sat in it
ALTER TABLE cars ADD COLUMN spans TEXT;   -- JSON: the ticks that they recorded
ALTER TABLE cars ADD COLUMN driven TEXT;  -- JSON: the ticks that a clone can learn from
CREATE INDEX cars_by_driver ON cars (driver) WHERE driver IS NOT NULL;

ALTER TABLE races ADD COLUMN ended_because TEXT;
ALTER TABLE races ADD COLUMN people INTEGER NOT NULL DEFAULT 0;  -- whether any took part
CREATE INDEX races_of_people ON races (finished_at) WHERE people;

-- Schema 1 gave a corrected model the person's name. Only such a car has a lap that does not rank.
UPDATE races SET people = 1 WHERE id IN (
    SELECT race FROM cars WHERE human OR (best_lap IS NOT NULL AND best_lap_s IS NULL)
);
UPDATE cars SET name = 'a model corrected by ' || name
WHERE best_lap IS NOT NULL AND best_lap_s IS NULL;
