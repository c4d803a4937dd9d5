-- A race cannot be shown without its result and all its cars.
DELETE FROM races WHERE CASE WHEN json_valid(result)
    THEN json_array_length(result, '$.cars') != (SELECT count(*) FROM cars WHERE race = id)
    ELSE 1 END;
INSERT OR IGNORE INTO best_laps SELECT * FROM ranked_laps ORDER BY lap_s, finished_at, car;
