CREATE TABLE models (
    id TEXT PRIMARY KEY,
    driver TEXT NOT NULL,       -- the owner's id
    owner TEXT NOT NULL,        -- and their name
    name TEXT NOT NULL,
    label TEXT NOT NULL UNIQUE, -- as an opponent
    kind TEXT NOT NULL,
    about TEXT NOT NULL,
    made_at REAL NOT NULL,
    chosen INTEGER NOT NULL,    -- as the hand-in
    setting TEXT NOT NULL,      -- JSON, as are the next two
    score TEXT,
    report TEXT,
    content BLOB NOT NULL       -- the model file
);
CREATE INDEX models_by_driver ON models (driver);

-- So that "clone 3" never comes to mean another model.
CREATE TABLE numbers (driver TEXT PRIMARY KEY, latest INTEGER NOT NULL);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,        -- which its model takes too
    driver TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,        -- queued, running, done or failed
    attempts INTEGER NOT NULL,
    problem TEXT,
    made_at REAL NOT NULL,
    caller TEXT NOT NULL,       -- JSON
    input BLOB NOT NULL         -- emptied when it ends
);

CREATE TABLE replays (
    id TEXT PRIMARY KEY,
    model TEXT NOT NULL,        -- or the job that is making it
    driver TEXT NOT NULL,
    content BLOB NOT NULL
);
