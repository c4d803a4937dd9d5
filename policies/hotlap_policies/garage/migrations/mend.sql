DELETE FROM jobs WHERE NOT json_valid(caller);
UPDATE models SET score = NULL WHERE NOT json_valid(score);
UPDATE models SET report = NULL WHERE NOT json_valid(report);
