-- The coding agents' sessions. The ledger gives the account and the counts, and telemetry the e-mail address and the cost.
CREATE TABLE agent_sessions (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    session TEXT NOT NULL,
    account TEXT,
    -- In lower case. It is whatever telemetry names the user by, which may also be an id.
    email TEXT,
    agent TEXT,
    first_time BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    received BIGINT NOT NULL,
    -- Its records are among those of its host from one id to the other.
    first_record BIGINT,
    last_record BIGINT,
    decisions BIGINT NOT NULL DEFAULT 0,
    asked BIGINT NOT NULL DEFAULT 0,
    denied BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    cost_micros BIGINT NOT NULL DEFAULT 0,
    UNIQUE (host_id, session)
);
CREATE INDEX agent_sessions_by_session ON agent_sessions (session);
CREATE INDEX agent_sessions_by_email ON agent_sessions (email) WHERE email IS NOT NULL;
CREATE INDEX calls_by_session ON calls (host_id, session) WHERE session IS NOT NULL;

-- The names that people were seen by on each host. A row with both says that one session had both. They are a key,
-- so '' means "none".
CREATE TABLE identities (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    account TEXT NOT NULL,
    email TEXT NOT NULL,
    last_active BIGINT NOT NULL,
    received BIGINT NOT NULL,
    UNIQUE (host_id, account, email)
);
CREATE INDEX identities_by_email ON identities (email, id);

-- `+ 0` keeps SQLite from walking an index, which would read the table out of order.
INSERT INTO agent_sessions (host_id, session, account, agent, first_time, last_time, received, first_record,
                            last_record, decisions, asked, denied)
    SELECT host_id + 0, session, MIN(account), COALESCE(MIN(agent), 'claude'), MIN(time), MAX(time), MAX(received),
        MIN(id), MAX(id), COUNT(*) FILTER (WHERE decisive = 1 AND rewrites IS NULL),
        COUNT(*) FILTER (WHERE decisive = 1 AND rewrites IS NULL AND verdict = 'ask'),
        COUNT(*) FILTER (WHERE decisive = 1 AND rewrites IS NULL AND verdict = 'deny')
    FROM records WHERE session <> 'hookgate-doctor' GROUP BY host_id + 0, session ORDER BY MIN(id);
-- Where telemetry named nobody, a call has the name of its host or of its account.
INSERT INTO agent_sessions (host_id, session, email, first_time, last_time, received)
    SELECT c.host_id, c.session,
        MIN(CASE WHEN who NOT IN (SELECT name FROM credentials WHERE host_id = c.host_id)
                  AND who NOT IN (SELECT account FROM chains WHERE host_id = c.host_id) THEN LOWER(who) END),
        MIN(time), MAX(time), MAX(received)
    FROM calls c WHERE c.session <> 'hookgate-doctor' GROUP BY c.host_id, c.session ORDER BY MIN(c.id)
    ON CONFLICT (host_id, session) DO UPDATE SET email = excluded.email;
INSERT INTO identities (host_id, account, email, last_active, received)
    SELECT host_id, COALESCE(account, ''), COALESCE(email, ''), MAX(last_time), MAX(received) FROM agent_sessions
    WHERE account IS NOT NULL OR email IS NOT NULL GROUP BY host_id, account, email ORDER BY MIN(id);

-- The canaries of `hookgate doctor` were counted as decisions.
CREATE TABLE canaries AS
    SELECT time, verdict, rules FROM records WHERE session = 'hookgate-doctor' AND decisive = 1 AND rewrites IS NULL;
UPDATE tallies SET count = count - extra.records
    FROM (SELECT time - time % 3600000 AS hour_start, verdict, COUNT(*) AS records FROM canaries GROUP BY 1, 2) extra
    WHERE kind = 'verdict' AND host_group = '' AND period = extra.hour_start AND name = extra.verdict;
UPDATE tallies SET count = count - extra.records
    FROM (SELECT t.period AS day_start, t.name AS rule_id, COUNT(*) AS records
          FROM canaries c JOIN tallies t ON t.kind = 'rule' AND t.period = c.time - c.time % 86400000
          WHERE t.host_group = '' AND verdict IN ('ask', 'deny') AND REPLACE(rules, ' ' || t.name || ' ', '') <> rules
          GROUP BY 1, 2) extra
    WHERE kind = 'rule' AND host_group = '' AND period = extra.day_start AND name = extra.rule_id;
DELETE FROM tallies WHERE kind IN ('verdict', 'rule') AND count <= 0;
DROP TABLE canaries;

-- What a record has as its `policy_hash` if the bundle alone decided it. The server fills this in as it starts, for each
-- bundle that has no row in `bundle_trials`.
ALTER TABLE bundles ADD COLUMN policy_hash TEXT;
DELETE FROM bundle_trials;

-- Each change of a host's bundle.
CREATE TABLE applied_bundles (
    host_id BIGINT NOT NULL,
    since BIGINT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (host_id, since)
);
INSERT INTO applied_bundles (host_id, since, version)
    SELECT id, last_report, bundle_version FROM hosts WHERE last_report IS NOT NULL AND bundle_version IS NOT NULL;

-- The console's forms that were sent, so that none is acted on twice.
CREATE TABLE submissions (
    digest TEXT PRIMARY KEY,
    sent BIGINT NOT NULL,
    -- Encrypted, with a key that only the sender can make.
    answer TEXT
);
