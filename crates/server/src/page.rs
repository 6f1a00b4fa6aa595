//! Paging by key, which costs the same on the last page as on the first.

use serde::{Deserialize, Serialize, Serializer};
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `before` of the next page.
    pub next: Option<i64>,
}

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
pub struct Paging {
    /// The `next` of the page before.
    pub before: Option<i64>,
    /// 50 unless given, and at most 1,000.
    pub limit: Option<u32>,
}

/// Paging where the server chooses the length of a page.
#[derive(Clone, Copy, Deserialize, IntoParams)]
pub struct Before {
    /// The `next` of the page before.
    before: Option<i64>,
}

impl Before {
    pub fn id(self) -> i64 {
        self.before.unwrap_or(i64::MAX)
    }
}

impl Paging {
    pub fn before(self) -> i64 {
        Before { before: self.before }.id()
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
