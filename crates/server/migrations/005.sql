-- What a host's health is worked out from. `left_fleet` equals `revoked` for a host that left by itself.
ALTER TABLE hosts ADD COLUMN left_fleet BIGINT;
ALTER TABLE hosts ADD COLUMN last_tool_call BIGINT;
ALTER TABLE hosts ADD COLUMN last_telemetry BIGINT;
ALTER TABLE hosts ADD COLUMN telemetry_problem TEXT;
-- The end of the last sync that uploaded every ledger.
ALTER TABLE hosts ADD COLUMN last_whole_sync BIGINT;
-- How many milliseconds the host's clock is ahead, if it is off by more than the tolerance.
ALTER TABLE hosts ADD COLUMN clock_skew BIGINT;

-- Of earlier telemetry only the calls that ran are stored, so calls that were stopped are left out here too.
UPDATE hosts SET
    last_telemetry = (SELECT MAX(received) FROM calls WHERE host_id = hosts.id),
    last_tool_call = (SELECT CASE WHEN time < received THEN time ELSE received END FROM records
                      WHERE host_id = hosts.id AND event = 'PreToolUse' AND enforced = 0
                        AND session IS DISTINCT FROM 'hookgate-doctor'
                      ORDER BY id DESC LIMIT 1);

CREATE INDEX calls_ungoverned_by_state ON calls (host_id, state)
    WHERE state IN ('no-decision', 'despite-deny') AND acknowledged IS NULL;

-- A row for each bundle. `ends` is null for one that is not on trial as a whole.
CREATE TABLE bundle_trials (
    version BIGINT PRIMARY KEY,
    ends BIGINT
);
