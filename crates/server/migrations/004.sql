-- A later version of a record names the first, and is left out of every count.
ALTER TABLE records ADD COLUMN rewrites BIGINT;

-- Only a host with a `rewrite` finding can have such records, so no other's are read.
CREATE TABLE later_versions AS
    SELECT r.id, r.host_id, r.time, r.tool_use_id, r.verdict, r.rules, r.decisive, twice.first_id
    FROM (SELECT chain_id, seq, MIN(id) AS first_id FROM records
          WHERE chain_id IN (SELECT id FROM chains WHERE host_id IN (SELECT host_id FROM findings WHERE kind = 'rewrite'))
          GROUP BY chain_id, seq HAVING COUNT(*) > 1) twice
    JOIN records r ON r.chain_id = twice.chain_id AND r.seq = twice.seq AND r.id > twice.first_id;
UPDATE records SET rewrites = later.first_id FROM later_versions later WHERE later.id = records.id;

UPDATE tallies SET count = count - extra.records
    FROM (SELECT time - time % 3600000 AS hour_start, verdict, COUNT(*) AS records FROM later_versions
          WHERE decisive = 1 GROUP BY 1, 2) extra
    WHERE kind = 'verdict' AND period = extra.hour_start AND name = extra.verdict;
UPDATE tallies SET count = count - extra.records
    FROM (SELECT t.period AS day_start, t.name AS rule_id, COUNT(*) AS records
          FROM later_versions later JOIN tallies t ON t.kind = 'rule' AND t.period = later.time - later.time % 86400000
          WHERE decisive = 1 AND verdict IN ('ask', 'deny') AND REPLACE(rules, ' ' || t.name || ' ', '') <> rules
          GROUP BY 1, 2) extra
    WHERE kind = 'rule' AND period = extra.day_start AND name = extra.rule_id;
DELETE FROM tallies WHERE kind IN ('verdict', 'rule') AND count <= 0;

UPDATE calls SET state = COALESCE(
        (SELECT CASE MAX(CASE WHEN verdict = 'deny' THEN enforced ELSE 0 END)
                WHEN 1 THEN 'despite-deny' WHEN 0 THEN 'governed' END
         FROM records r
         WHERE r.host_id = calls.host_id AND r.tool_use_id = calls.tool_use_id AND r.event = 'PreToolUse'
           AND (calls.session IS NULL OR calls.session = r.session) AND r.rewrites IS NULL),
        'no-decision')
    WHERE state <> 'pending' AND (host_id, tool_use_id) IN (SELECT host_id, tool_use_id FROM later_versions);
DROP TABLE later_versions;

-- The first version of the record that a finding is about, and that record's line as the host had it after an edit.
ALTER TABLE findings ADD COLUMN record_id BIGINT;
ALTER TABLE findings ADD COLUMN edited_line TEXT;
UPDATE findings SET record_id = (
        SELECT MIN(r.id) FROM chains c JOIN records r ON r.chain_id = c.id
        WHERE c.host_id = findings.host_id
          AND findings.subject IN (c.id || ' ' || r.seq, c.id || ' cut ' || r.seq))
    WHERE kind = 'rewrite';

ALTER TABLE findings ADD COLUMN acknowledged BIGINT;
ALTER TABLE findings ADD COLUMN acknowledged_by TEXT;
ALTER TABLE findings ADD COLUMN note TEXT;
UPDATE findings SET acknowledged = a.time, acknowledged_by = a.actor
    FROM admin_acts a
    WHERE state <> 'open' AND a.seq IN (SELECT MAX(seq) FROM admin_acts WHERE act = 'finding.acknowledge' GROUP BY detail)
      AND a.detail = 'finding ' || findings.id || ', ' || findings.kind || ' on host ' || findings.host_id;

ALTER TABLE calls ADD COLUMN acknowledged BIGINT;
ALTER TABLE calls ADD COLUMN acknowledged_by TEXT;
ALTER TABLE calls ADD COLUMN note TEXT;
CREATE INDEX calls_acknowledged ON calls (id) WHERE acknowledged IS NOT NULL;

-- The part of a chain in which records lack content that the host may still hold.
ALTER TABLE chains ADD COLUMN without_content_from BIGINT;
ALTER TABLE chains ADD COLUMN without_content_to BIGINT;
-- `+ 0` keeps SQLite from walking an index, which would read the table out of order.
UPDATE chains SET without_content_from = part.first_seq, without_content_to = part.last_seq
    FROM (SELECT chain_id, MIN(seq) AS first_seq, MAX(seq) AS last_seq FROM records
          WHERE has_content = 0 AND line LIKE '%,"content_hash":"%' GROUP BY chain_id + 0, chain_id) part
    WHERE part.chain_id = chains.id;

-- The key that a machine proves itself with when it enrols again.
ALTER TABLE hosts ADD COLUMN identity_key TEXT;
CREATE UNIQUE INDEX hosts_by_identity ON hosts (identity_key);
-- The highest version that the host has applied, and one that it has fetched and not yet reported on.
ALTER TABLE hosts ADD COLUMN bundle_floor BIGINT;
ALTER TABLE hosts ADD COLUMN bundle_fetched BIGINT;

-- Every group now has a row. One with no version follows `default`.
ALTER TABLE host_groups ALTER COLUMN version DROP NOT NULL;
ALTER TABLE host_groups ADD COLUMN is_canary BIGINT NOT NULL DEFAULT 0;
INSERT INTO host_groups (name)
    SELECT name FROM (SELECT host_group AS name FROM hosts UNION SELECT host_group FROM credentials
                      UNION SELECT 'default' UNION SELECT 'canary') named
    WHERE name IS NOT NULL AND name NOT IN (SELECT name FROM host_groups);
UPDATE host_groups SET is_canary = 1 WHERE name = 'canary';
