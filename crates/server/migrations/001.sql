-- One text serves both databases. SERIAL_KEY stands for each one's spelling of a key that never reuses a number.
-- Times are milliseconds since 1970. No column is null: 0 and '' mean "none".

CREATE TABLE credentials (
    id SERIAL_KEY,
    digest TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    host_id BIGINT NOT NULL,
    -- For enrolment tokens.
    host_group TEXT NOT NULL,
    uses_left BIGINT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX credentials_by_host ON credentials (host_id);

CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    credential_id BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

CREATE TABLE admin_acts (
    seq BIGINT PRIMARY KEY,
    time BIGINT NOT NULL,
    actor TEXT NOT NULL,
    act TEXT NOT NULL,
    detail TEXT NOT NULL,
    prev TEXT NOT NULL,
    hash TEXT NOT NULL
);

CREATE TABLE hosts (
    id SERIAL_KEY,
    name TEXT NOT NULL,
    host_group TEXT NOT NULL,
    -- 'sync' for an enrolled machine, 'http' for clients of the HTTP hook.
    kind TEXT NOT NULL,
    os TEXT NOT NULL,
    enrolled BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0,
    last_seen BIGINT NOT NULL DEFAULT 0,
    last_report BIGINT NOT NULL DEFAULT 0,
    hookgate_version TEXT NOT NULL DEFAULT '',
    client_version TEXT NOT NULL DEFAULT '',
    bundle_version BIGINT NOT NULL DEFAULT 0,
    drift TEXT NOT NULL DEFAULT ''
);

CREATE TABLE bundles (
    version BIGINT PRIMARY KEY,
    public_key TEXT NOT NULL,
    signed BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    published BIGINT NOT NULL,
    publisher TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE host_groups (
    name TEXT PRIMARY KEY,
    version BIGINT NOT NULL
);

-- The account is the one that `sync` read the chain as, so no user can speak for another's chain.
CREATE TABLE chains (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    account TEXT NOT NULL,
    chain TEXT NOT NULL,
    head_seq BIGINT NOT NULL DEFAULT 0,
    head_hash TEXT NOT NULL,
    -- Above the head after a rewrite has shortened the chain.
    highest_seq BIGINT NOT NULL DEFAULT 0,
    UNIQUE (host_id, account, chain)
);
CREATE INDEX chains_by_account ON chains (account);
CREATE INDEX chains_by_chain ON chains (chain);

-- Every index starts with the host or the chain, or only grows at its end, so that one upload touches few pages.
CREATE TABLE records (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    chain_id BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    time BIGINT NOT NULL,
    received BIGINT NOT NULL,
    account TEXT NOT NULL,
    session TEXT NOT NULL,
    tool_use_id TEXT NOT NULL,
    event TEXT NOT NULL,
    tool TEXT NOT NULL,
    verdict TEXT NOT NULL,
    enforced BIGINT NOT NULL,
    -- Rule ids, each with a space on both sides.
    rules TEXT NOT NULL,
    -- 0 for a neutral answer, a note, or a later event that only repeats its call's verdict.
    decisive BIGINT NOT NULL,
    has_content BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    -- The ledger's line as it was uploaded, so that its hash can be checked again.
    line TEXT NOT NULL
);
CREATE INDEX records_by_host ON records (host_id, id);
CREATE INDEX records_by_chain ON records (chain_id, seq);
CREATE INDEX records_by_call ON records (host_id, tool_use_id) WHERE tool_use_id <> '';
CREATE INDEX records_objected ON records (id) WHERE verdict IN ('ask', 'deny');

-- Running counts by hour or by day, from which the overview is drawn without reading a record.
CREATE TABLE tallies (
    kind TEXT NOT NULL,
    period BIGINT NOT NULL,
    name TEXT NOT NULL,
    count BIGINT NOT NULL,
    PRIMARY KEY (kind, period, name)
);

CREATE TABLE findings (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    raised BIGINT NOT NULL,
    -- 'open', 'acknowledged' or 'cleared'.
    state TEXT NOT NULL,
    UNIQUE (host_id, kind, subject)
);
CREATE INDEX findings_by_state ON findings (state, id);

-- The tool calls that telemetry saw run.
CREATE TABLE calls (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    tool_use_id TEXT NOT NULL,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    who TEXT NOT NULL,
    time BIGINT NOT NULL,
    received BIGINT NOT NULL,
    -- 'pending', 'governed', 'no-decision' or 'despite-deny'.
    state TEXT NOT NULL,
    UNIQUE (host_id, tool_use_id, session)
);
CREATE INDEX calls_pending ON calls (host_id, received) WHERE state = 'pending';
CREATE INDEX calls_ungoverned ON calls (id) WHERE state IN ('no-decision', 'despite-deny');
CREATE INDEX calls_ungoverned_by_host ON calls (host_id, id) WHERE state IN ('no-decision', 'despite-deny');

-- Each figure is kept twice: under scope 'user', and under scope 'fleet' with no `who`.
CREATE TABLE usage (
    scope TEXT NOT NULL,
    day BIGINT NOT NULL,
    who TEXT NOT NULL,
    model TEXT NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cache_read_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    cost_micros BIGINT NOT NULL,
    PRIMARY KEY (scope, day, who, model)
);

-- What keeps telemetry from being counted twice: exports already taken, the signal that each session is counted
-- from, and the last value of each cumulative series.
CREATE TABLE telemetry_marks (
    host_id BIGINT NOT NULL,
    mark TEXT NOT NULL,
    value BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (host_id, mark)
);
CREATE INDEX telemetry_marks_by_expiry ON telemetry_marks (expires);

CREATE TABLE captures (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    session TEXT NOT NULL,
    tool_use_id TEXT NOT NULL,
    event TEXT NOT NULL,
    time BIGINT NOT NULL,
    received BIGINT NOT NULL,
    field TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX captures_by_session ON captures (host_id, session, id);

-- Tool output that the HTTP hook changed. One with a secret in it is encrypted to the policy's recipient.
CREATE TABLE originals (
    id SERIAL_KEY,
    record_id TEXT NOT NULL UNIQUE,
    received BIGINT NOT NULL,
    base64 TEXT NOT NULL
);
