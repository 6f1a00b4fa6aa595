//! Fills in the content of records that were uploaded as envelopes.

use hookgate_fleet::wire::Receipt;
use hookgate_ledger::Line;

use super::{Upload, find};
use crate::db::{Conn, clip_cell, params};
use crate::failure::Failure;
use crate::hosts;

impl Upload<'_> {
    /// A line counts only if it is a stored envelope with the content that the envelope's hash names. So this can add
    /// no record, change none, and move no head.
    pub fn fill_in(&self, conn: &mut Conn, host_id: i64, account: &str) -> Result<Receipt, Failure> {
        hosts::heard_from(conn, host_id)?;
        let chain = find(conn, host_id, clip_cell(account), self.chain()?)?;
        let mut chain = chain.ok_or_else(|| Failure::not_found("chain"))?;
        let (mut stored, mut last) = (0, None);
        for text in self.sound_lines_with_content() {
            let line = Line::parse(text.as_bytes()).map_err(Failure::bad_request)?;
            let sql = "UPDATE records SET line = $4, bytes = $5, has_content = 1
                WHERE chain_id = $1 AND seq = $2 AND has_content = 0 AND line = $3";
            let bytes = i64::try_from(text.len()).map_err(anyhow::Error::from)?;
            stored +=
                conn.execute(sql, &params![chain.id, line.seq.cast_signed(), line.without_content(), text, bytes])?;
            last = Some(line.seq);
        }
        // A sync that is cut off goes on from here.
        chain.without_content_from = chain.without_content_from.map(|from| last.map_or(from, |last| from.max(last)));
        chain.save(conn)?;
        Ok(Receipt { stored, ..Receipt::default() })
    }
}
