-- Approval by a second person.

-- The one key that signs grants, unless `serve --grant-key` names a file.
CREATE TABLE grant_key (
    id BIGINT PRIMARY KEY,
    secret TEXT NOT NULL
);

-- An account on a host that has run `hookgate request`. A person signs in for it on the page of its code.
CREATE TABLE terminals (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    account TEXT NOT NULL,
    digest TEXT NOT NULL,
    code TEXT NOT NULL UNIQUE,
    person_id BIGINT,
    expires BIGINT NOT NULL,
    UNIQUE (host_id, digest)
);
CREATE INDEX terminals_by_person ON terminals (person_id);

-- Everyone who has ever signed in for an account. None of them may approve its requests.
CREATE TABLE account_people (
    host_id BIGINT NOT NULL,
    account TEXT NOT NULL,
    person_id BIGINT NOT NULL,
    PRIMARY KEY (host_id, account, person_id)
);

CREATE TABLE requests (
    id SERIAL_KEY,
    host_id BIGINT NOT NULL,
    -- What the host's hook knows itself by.
    host_digest TEXT NOT NULL,
    account TEXT NOT NULL,
    terminal_digest TEXT NOT NULL,
    person_id BIGINT NOT NULL,
    requester TEXT NOT NULL,
    grant_id TEXT NOT NULL,
    call_digest TEXT NOT NULL,
    -- A JSON list of rule ids.
    rules TEXT NOT NULL,
    reason TEXT NOT NULL,
    by_agent BIGINT NOT NULL,
    -- 'pending', 'approved', 'used', 'refused', 'withdrawn' or 'expired'.
    state TEXT NOT NULL,
    created BIGINT NOT NULL,
    -- Of the request while it is pending, and then of its grant.
    expires BIGINT NOT NULL,
    signed_grant TEXT,
    -- The text that `call_digest` is the hash of.
    call TEXT NOT NULL
);
CREATE INDEX requests_by_grant ON requests (grant_id);
CREATE INDEX requests_by_person ON requests (person_id, id);
CREATE INDEX requests_pending ON requests (expires) WHERE state = 'pending';

-- The refusals that a request was made for. A call that is refused again while it waits has several.
CREATE TABLE request_refusals (
    host_id BIGINT NOT NULL,
    record_id TEXT NOT NULL,
    request_id BIGINT NOT NULL,
    PRIMARY KEY (host_id, record_id)
);
CREATE INDEX request_refusals_by_request ON request_refusals (request_id);

CREATE TABLE request_groups (
    request_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    approved BIGINT,
    PRIMARY KEY (request_id, name)
);

CREATE TABLE request_steps (
    id SERIAL_KEY,
    request_id BIGINT NOT NULL,
    time BIGINT NOT NULL,
    -- 'requested', or the state that the step leads towards.
    step TEXT NOT NULL,
    person_id BIGINT,
    who TEXT NOT NULL,
    note TEXT,
    -- The call that was refused, or the one that used the grant.
    record_id TEXT,
    session TEXT,
    tool_use_id TEXT
);
CREATE INDEX request_steps_by_request ON request_steps (request_id, id);
