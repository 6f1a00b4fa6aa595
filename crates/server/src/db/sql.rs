//! Pieces of SQL that both databases read alike.

use super::Param;

/// The highest value of a count. Any user of a host can send telemetry, and one overflow would fail the whole fleet's pages.
/// Below this a double is exact, and a year of such counts fits an integer.
const MAX_COUNT: i64 = 9_000_000_000_000_000;

/// A `WHERE` clause that is put together from optional filters, with its parameters.
#[derive(Clone, Default)]
pub struct Conditions<'a> {
    clauses: Vec<String>,
    pub params: Vec<Param<'a>>,
}

impl<'a> Conditions<'a> {
    pub fn and(&mut self, clause: &str) -> &mut Self {
        self.clauses.push(clause.to_owned());
        self
    }

    /// Adds `clause`, with `value` for each `?` in it, if there is a value.
    pub fn and_given(&mut self, clause: &str, value: Option<impl Into<Param<'a>>>) -> &mut Self {
        if let Some(value) = value {
            self.params.push(value.into());
            self.clauses.push(clause.replace('?', &format!("${}", self.params.len())));
        }
        self
    }

    /// Adds the condition that `column` contains `text`, in any case.
    pub fn and_containing(&mut self, column: &str, text: Option<&str>) -> &mut Self {
        let escaped = text.map(like_literal);
        self.and_given(&format!("LOWER({column}) LIKE LOWER(?) ESCAPE '!'"), escaped.map(|text| format!("%{text}%")))
    }

    pub fn sql(&self) -> String {
        if self.clauses.is_empty() { "1 = 1".to_owned() } else { self.clauses.join(" AND ") }
    }
}

/// `text` as a part of a pattern for `LIKE ... ESCAPE '!'`.
pub fn like_literal(text: &str) -> String {
    text.replace('!', "!!").replace('%', "!%").replace('_', "!_")
}

/// A list for `IN`. It must not be empty, and no row has the id 0.
pub fn id_list(ids: impl IntoIterator<Item = i64>) -> String {
    let ids: Vec<_> = ids.into_iter().map(|id| id.to_string()).collect();
    if ids.is_empty() { "(0)".to_owned() } else { format!("({})", ids.join(",")) }
}

fn capped(amount: &str) -> String {
    format!("CAST(CASE WHEN {amount} < {MAX_COUNT} THEN {amount} ELSE {MAX_COUNT} END AS BIGINT)")
}

/// The assignment with which an insert into `table` adds to the count that is there.
pub fn add_to(table: &str, column: &str) -> String {
    format!("{column} = {}", capped(&format!("{table}.{column} + excluded.{column}")))
}

/// The sum of a column of counts, over a group.
pub fn total(column: &str) -> String {
    capped(&format!("SUM(CAST({column} AS DOUBLE PRECISION))"))
}
