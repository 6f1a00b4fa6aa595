//! Tokens and cost, summed by day, user and model as they arrive.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::{Conditions, Conn, add_to, clip_cell, params, total};
use crate::moment::{DAY, Moment};
use crate::people;
use crate::tallies::{self, Count};

#[derive(Clone, Copy)]
pub enum Figure {
    Requests,
    Input,
    Output,
    CacheRead,
    CacheWrite,
    CostMicros,
}

/// By scope, day, user and model; ordered, so that replicas lock the rows in the same order.
#[derive(Default)]
pub struct Usage<'a>(BTreeMap<(&'static str, Moment, &'a str, &'a str), [i64; 6]>);

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = UsageRow)]
pub struct Row {
    pub name: String,
    pub requests: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    pub cost_micros: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cost {
    pub day: Moment,
    pub cost_micros: i64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = UsageReport)]
pub struct Report {
    pub since: Moment,
    pub totals: Vec<Count>,
    pub models: Vec<Row>,
    /// The hundred with the highest cost.
    pub users: Vec<Row>,
}

impl<'a> Usage<'a> {
    pub fn add(&mut self, time: Moment, user: &'a str, model: &'a str, figure: Figure, amount: i64) {
        for (scope, who) in [("user", user), ("fleet", "")] {
            let figures = self.0.entry((scope, time.floor(DAY), who, clip_cell(model))).or_default();
            if let Some(total) = figures.get_mut(figure as usize) {
                *total += amount;
            }
        }
    }

    pub fn store(&self, conn: &mut Conn, host_id: i64) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let (group, mut rows) = (tallies::group_of(conn, host_id)?, Vec::new());
        for (&(scope, day, who, model), &[requests, input, output, read, written, cost]) in &self.0 {
            rows.push(params![scope, day, who, model, group.as_str(), requests, input, output, read, written, cost]);
        }
        let sums = FIGURES.map(|column| add_to("usage", column)).join(", ");
        let on_conflict = format!("ON CONFLICT (scope, day, who, model, host_group) DO UPDATE SET {sums}");
        conn.insert(&format!("usage (scope, day, who, model, host_group, {})", FIGURES.join(", ")), &rows, &on_conflict)
    }
}

/// The columns, in the order of [`Figure`].
const FIGURES: [&str; 6] =
    ["requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_micros"];

/// With a `user`, the report is of that user alone.
pub fn report(conn: &mut Conn, since: Moment, user: Option<&str>) -> Result<Report> {
    let sums = FIGURES.map(|column| format!("{} AS {column}", total(column))).join(", ");
    let cost = total("cost_micros");
    let mut by = |column: &str, scope: &'static str| {
        let mut conditions = Conditions::default();
        conditions.and_given("scope = ?", Some(scope)).and_given("day >= ?", Some(since));
        conditions.and_given(&people::usage_condition(), user.map(str::trim));
        let sql = format!(
            "SELECT {column} AS name, {sums} FROM usage WHERE {} GROUP BY {column} ORDER BY {cost} DESC, {column} LIMIT 100",
            conditions.sql()
        );
        conn.all(&sql, &conditions.params)
    };
    let (models, users) = (by("model", if user.is_some() { "user" } else { "fleet" })?, by("who", "user")?);
    let totals = if user.is_some() { Vec::new() } else { tallies::largest(conn, tallies::Kind::Use, since)? };
    Ok(Report { since, totals, models, users })
}

pub fn cost_by_day(conn: &mut Conn, since: Moment) -> Result<Vec<Cost>> {
    let sql = format!(
        "SELECT day, {} AS cost_micros FROM usage WHERE scope = 'fleet' AND day >= $1 GROUP BY day",
        total("cost_micros")
    );
    conn.all(&sql, &params![since])
}
