-- The people who have signed in through the identity provider.
CREATE TABLE principals (
    id SERIAL_KEY,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    -- A JSON list.
    provider_groups TEXT NOT NULL,
    first_sign_in BIGINT NOT NULL,
    last_sign_in BIGINT NOT NULL,
    disabled BIGINT,
    UNIQUE (issuer, subject)
);

-- A session is a token's or a person's.
ALTER TABLE sessions ALTER COLUMN credential_id DROP NOT NULL;
ALTER TABLE sessions ADD COLUMN person_id BIGINT;
-- The person who made the token.
ALTER TABLE credentials ADD COLUMN person_id BIGINT;

-- Counts are kept by the group that the host was in, for viewers who see only some groups. Older ones have ''.
CREATE TABLE tallies_by_group (
    kind TEXT NOT NULL,
    period BIGINT NOT NULL,
    name TEXT NOT NULL,
    host_group TEXT NOT NULL,
    count BIGINT NOT NULL,
    PRIMARY KEY (kind, period, name, host_group)
);
INSERT INTO tallies_by_group SELECT kind, period, name, '', count FROM tallies;
DROP TABLE tallies;
ALTER TABLE tallies_by_group RENAME TO tallies;

CREATE TABLE usage_by_group (
    scope TEXT NOT NULL,
    day BIGINT NOT NULL,
    who TEXT NOT NULL,
    model TEXT NOT NULL,
    host_group TEXT NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cache_read_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    cost_micros BIGINT NOT NULL,
    PRIMARY KEY (scope, day, who, model, host_group)
);
INSERT INTO usage_by_group
    SELECT scope, day, who, model, '', requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
        cost_micros
    FROM usage;
DROP TABLE usage;
ALTER TABLE usage_by_group RENAME TO usage;
