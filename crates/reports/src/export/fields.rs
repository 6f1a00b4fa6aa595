//! Writes JSON objects field by field. Building a tree of values first takes several times as long.

use serde::Serialize;

/// The fields of one object. Keys are written as they are, so they must need no escape.
pub(super) struct Fields<'a> {
    json: &'a mut Vec<u8>,
    is_empty: bool,
}

pub(super) fn object(json: &mut Vec<u8>, fill: impl FnOnce(&mut Fields)) {
    json.push(b'{');
    fill(&mut Fields { json, is_empty: true });
    json.push(b'}');
}

impl Fields<'_> {
    #[inline]
    fn key(&mut self, key: &'static str) {
        self.json.extend_from_slice(if std::mem::take(&mut self.is_empty) { b"\"" } else { b",\"" });
        self.json.extend_from_slice(key.as_bytes());
        self.json.extend_from_slice(b"\":");
    }

    pub fn field(&mut self, key: &'static str, value: impl Serialize) -> &mut Self {
        self.key(key);
        // Memory takes every write, and a record's values all serialize.
        let _ = serde_json::to_writer(&mut *self.json, &value);
        self
    }

    /// Leaves the field out, where `null` would stand.
    pub fn optional(&mut self, key: &'static str, value: Option<impl Serialize>) -> &mut Self {
        match value {
            Some(value) => self.field(key, value),
            None => self,
        }
    }

    pub fn object(&mut self, key: &'static str, fill: impl FnOnce(&mut Fields)) {
        self.key(key);
        object(self.json, fill);
    }

    /// A list with an object for each item.
    pub fn objects<T>(&mut self, key: &'static str, items: &[T], fill: impl Fn(&mut Fields, &T)) {
        self.key(key);
        self.json.push(b'[');
        for (position, item) in items.iter().enumerate() {
            self.json.extend((position > 0).then_some(b','));
            object(self.json, |fields| fill(fields, item));
        }
        self.json.push(b']');
    }
}
