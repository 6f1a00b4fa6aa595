-- From here on, NULL means "none". '' is left only in the keys of `usage` and `findings`, which cannot be null, and as
-- the `prev` of the first administrative act, which is hashed.
-- SQLite cannot drop a column's default, so each column that had one is made anew.

ALTER TABLE credentials ALTER COLUMN host_id DROP NOT NULL;
ALTER TABLE credentials ALTER COLUMN host_group DROP NOT NULL;
ALTER TABLE credentials ALTER COLUMN uses_left DROP NOT NULL;
ALTER TABLE credentials ALTER COLUMN expires DROP NOT NULL;
ALTER TABLE credentials RENAME COLUMN revoked TO old_revoked;
ALTER TABLE credentials ADD COLUMN revoked BIGINT;
UPDATE credentials SET host_id = NULLIF(host_id, 0), host_group = NULLIF(host_group, ''),
    uses_left = CASE WHEN role = 'enroll' THEN uses_left END, expires = NULLIF(expires, 0),
    revoked = NULLIF(old_revoked, 0);
ALTER TABLE credentials DROP COLUMN old_revoked;

ALTER TABLE hosts ALTER COLUMN os DROP NOT NULL;
ALTER TABLE hosts RENAME COLUMN revoked TO old_revoked;
ALTER TABLE hosts ADD COLUMN revoked BIGINT;
ALTER TABLE hosts RENAME COLUMN last_seen TO old_last_seen;
ALTER TABLE hosts ADD COLUMN last_seen BIGINT;
ALTER TABLE hosts RENAME COLUMN last_report TO old_last_report;
ALTER TABLE hosts ADD COLUMN last_report BIGINT;
ALTER TABLE hosts RENAME COLUMN hookgate_version TO old_hookgate_version;
ALTER TABLE hosts ADD COLUMN hookgate_version TEXT;
ALTER TABLE hosts RENAME COLUMN client_version TO old_client_version;
ALTER TABLE hosts ADD COLUMN client_version TEXT;
ALTER TABLE hosts RENAME COLUMN bundle_version TO old_bundle_version;
ALTER TABLE hosts ADD COLUMN bundle_version BIGINT;
ALTER TABLE hosts RENAME COLUMN drift TO old_drift;
ALTER TABLE hosts ADD COLUMN drift TEXT;
-- Until its first report, a host's `last_report` was the time of its enrolment.
UPDATE hosts SET os = NULLIF(os, ''), revoked = NULLIF(old_revoked, 0), last_seen = NULLIF(old_last_seen, 0),
    last_report = NULLIF(NULLIF(old_last_report, enrolled), 0), hookgate_version = NULLIF(old_hookgate_version, ''),
    client_version = NULLIF(old_client_version, ''), bundle_version = NULLIF(old_bundle_version, 0),
    drift = NULLIF(old_drift, '');
ALTER TABLE hosts DROP COLUMN old_revoked;
ALTER TABLE hosts DROP COLUMN old_last_seen;
ALTER TABLE hosts DROP COLUMN old_last_report;
ALTER TABLE hosts DROP COLUMN old_hookgate_version;
ALTER TABLE hosts DROP COLUMN old_client_version;
ALTER TABLE hosts DROP COLUMN old_bundle_version;
ALTER TABLE hosts DROP COLUMN old_drift;

-- This table is large, so it is not copied: one pass writes only the rows that change.
DROP INDEX records_by_call;
ALTER TABLE records ALTER COLUMN session DROP NOT NULL;
ALTER TABLE records ALTER COLUMN tool_use_id DROP NOT NULL;
ALTER TABLE records ALTER COLUMN tool DROP NOT NULL;
ALTER TABLE records ALTER COLUMN verdict DROP NOT NULL;
UPDATE records SET session = NULLIF(session, ''), tool_use_id = NULLIF(tool_use_id, ''), tool = NULLIF(tool, ''),
    verdict = NULLIF(verdict, '')
    WHERE '' IN (session, tool_use_id, tool, verdict);
CREATE INDEX records_by_call ON records (host_id, tool_use_id) WHERE tool_use_id IS NOT NULL;

ALTER TABLE calls ALTER COLUMN session DROP NOT NULL;
ALTER TABLE calls ALTER COLUMN tool DROP NOT NULL;
UPDATE calls SET session = NULLIF(session, ''), tool = NULLIF(tool, '') WHERE '' IN (session, tool);
-- To the table's own unique key, no two nulls are equal.
CREATE UNIQUE INDEX calls_without_session ON calls (host_id, tool_use_id) WHERE session IS NULL;

ALTER TABLE captures ALTER COLUMN session DROP NOT NULL;
ALTER TABLE captures ALTER COLUMN tool_use_id DROP NOT NULL;
UPDATE captures SET session = NULLIF(session, ''), tool_use_id = NULLIF(tool_use_id, '')
    WHERE '' IN (session, tool_use_id);
