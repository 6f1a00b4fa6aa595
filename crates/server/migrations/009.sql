-- Where alerts and records are sent.
CREATE TABLE destinations (
    id SERIAL_KEY,
    name TEXT NOT NULL,
    -- 'json', 'slack', 'otlp' or 'splunk'.
    format TEXT NOT NULL,
    url TEXT NOT NULL,
    -- What the messages of a 'json' destination are signed with.
    secret TEXT,
    -- One more request header, as `Name: value`.
    header TEXT,
    -- JSON lists.
    topics TEXT NOT NULL,
    rules TEXT NOT NULL,
    created BIGINT NOT NULL,
    -- For a SIEM: the last record that has been put into a delivery.
    last_record BIGINT
);

-- Alerts that wait to be grouped into a message. Each is written in the transaction of what it tells of.
CREATE TABLE outbox (
    id SERIAL_KEY,
    destination_id BIGINT NOT NULL,
    topic TEXT NOT NULL,
    is_urgent BIGINT NOT NULL,
    created BIGINT NOT NULL,
    alert TEXT NOT NULL,
    -- Set only inside the transaction that makes a message of it.
    is_taken BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX outbox_by_destination ON outbox (destination_id, is_urgent, created);

CREATE TABLE deliveries (
    id SERIAL_KEY,
    destination_id BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    summary TEXT NOT NULL,
    is_urgent BIGINT NOT NULL,
    -- A message has a body. A batch of records has the ids that it lies between.
    body TEXT,
    after_record BIGINT,
    last_record BIGINT,
    created BIGINT NOT NULL,
    -- 'pending', 'delivered' or 'failed'.
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    next_attempt BIGINT,
    result TEXT
);
CREATE INDEX deliveries_by_destination ON deliveries (destination_id, id);
CREATE INDEX deliveries_pending ON deliveries (next_attempt) WHERE state = 'pending';
