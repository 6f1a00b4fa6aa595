//! Repeating a measurement, and printing it as a row of Markdown.

use std::time::{Duration, Instant};

const MAX_RUNS: usize = 9;
/// No further run begins after this long.
const TIME_PER_MEASUREMENT: Duration = Duration::from_millis(250);

/// The median of as many runs as there is time for, by the seconds that each gives.
pub fn median<T>(mut run: impl FnMut() -> (f64, T)) -> (f64, T) {
    let (started, mut runs) = (Instant::now(), vec![run()]);
    while runs.len() < MAX_RUNS && started.elapsed() < TIME_PER_MEASUREMENT {
        runs.push(run());
    }
    runs.sort_by(|one, other| one.0.total_cmp(&other.0));
    runs.swap_remove((runs.len() - 1) / 2)
}

pub fn milliseconds(seconds: f64) -> String {
    let decimals = usize::from(seconds < 0.01);
    format!("{:.decimals$}", seconds * 1000.0)
}

/// A table whose heading is printed with its first row.
#[derive(Default)]
pub struct Table {
    heading: Option<String>,
}

impl Table {
    pub fn new(title: &str, columns: &[&str]) -> Self {
        let rule = "--:|".repeat(columns.len() - 1);
        Self { heading: Some(format!("\n### {title}\n\n| {} |\n|---|{rule}", columns.join(" | "))) }
    }

    pub fn row(&mut self, cells: &[String]) {
        self.heading.take().into_iter().for_each(|heading| println!("{heading}"));
        println!("| {} |", cells.join(" | "));
    }
}
