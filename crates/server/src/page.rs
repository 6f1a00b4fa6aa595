//! Paging by key, which costs the same on the last page as on the first.

use serde::{Deserialize, Serialize, Serializer};

#[derive(Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `before` of the next page.
    pub next: Option<i64>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Paging {
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

impl Paging {
    pub fn before(self) -> i64 {
        self.before.unwrap_or(i64::MAX)
    }

    pub fn limit(self) -> u32 {
        self.limit.unwrap_or(50).clamp(1, 1000)
    }

    pub fn page<T>(self, items: Vec<T>, key: impl Fn(&T) -> i64) -> Page<T> {
        Page { next: items.last().filter(|_| items.len() >= self.limit() as usize).map(key), items }
    }
}

/// For the keys that the API gives as `""` or 0 when there is no value.
pub fn or_default<T: Serialize + Default, S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_ref().unwrap_or(&T::default()).serialize(serializer)
}
