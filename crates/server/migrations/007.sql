-- The coding agent that a record is of. Records that were stored without one are of Claude Code, or are notes.
ALTER TABLE records ADD COLUMN agent TEXT;
