//! Numbers as people read them.

pub trait Figure {
    /// `1,234,567`
    fn grouped(&self) -> String;
    /// `1.2M`
    fn short(&self) -> String;
    /// Millionths of a dollar as `$1,234.57`.
    fn dollars(&self) -> String;
}

impl Figure for i64 {
    fn grouped(&self) -> String {
        match *self {
            ..1000 => self.to_string(),
            _ => format!("{},{:03}", (self / 1000).grouped(), self % 1000),
        }
    }

    fn short(&self) -> String {
        let unit = [(1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| *self as f64 >= *size);
        unit.map_or_else(
            || self.to_string(),
            |(size, mark)| format!("{}{mark}", (*self as f64 / size * 10.0).round() / 10.0),
        )
    }

    fn dollars(&self) -> String {
        let cents = self.saturating_add(5000) / 10_000;
        format!("${}.{:02}", (cents / 100).grouped(), cents % 100)
    }
}
