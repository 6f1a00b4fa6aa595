//! Reads a row into a typed value: a struct by the names of its fields, or a plain value from a lone column.

use serde::de::value::{Error, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

pub(super) enum Cell {
    Null,
    Int(i64),
    Text(String),
}

/// What a query gave.
#[derive(Default)]
pub(super) struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Rows {
    pub fn read<T: DeserializeOwned>(self) -> Result<Vec<T>, Error> {
        let columns = &self.columns;
        self.rows.into_iter().map(|cells| T::deserialize(Row { columns, cells })).collect()
    }
}

struct Row<'a> {
    columns: &'a [String],
    cells: Vec<Cell>,
}

struct NamedCell<'a> {
    column: &'a str,
    cell: Cell,
}

impl<'a> Row<'a> {
    fn named(self) -> impl Iterator<Item = NamedCell<'a>> {
        self.columns.iter().zip(self.cells).map(|(column, cell)| NamedCell { column, cell })
    }

    fn lone(self) -> Result<NamedCell<'a>, Error> {
        let is_lone = self.columns.len() == 1;
        let cell = self.named().next().filter(|_| is_lone);
        cell.ok_or_else(|| Error::custom("a row of several columns must be read into a struct"))
    }
}

impl<'de> Deserializer<'de> for Row<'_> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        // Left to itself, serde would read a missing column as `None`.
        if let Some(missing) = fields.iter().find(|field| !self.columns.iter().any(|column| column == *field)) {
            return Err(Error::custom(format_args!("there is no column {missing}")));
        }
        visitor.visit_map(MapDeserializer::new(self.named().map(|cell| (cell.column, cell))))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.lone()?.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.lone()?.deserialize_bool(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.lone()?.deserialize_option(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.lone()?.deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct
        map identifier ignored_any
    }
}

fn in_column(column: &str) -> impl Fn(Error) -> Error {
    move |error| Error::custom(format_args!("column {column}: {error}"))
}

impl<'de> Deserializer<'de> for NamedCell<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.cell {
            Cell::Null => visitor.visit_none(),
            Cell::Int(number) => visitor.visit_i64(number),
            Cell::Text(text) => visitor.visit_string(text),
        }
        .map_err(in_column(self.column))
    }

    /// SQLite has no boolean type, so flags are 0 and 1 in both databases.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.cell {
            Cell::Int(flag @ (0 | 1)) => visitor.visit_bool(flag == 1),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.cell, Cell::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.cell {
            Cell::Text(text) => visitor.visit_enum(text.into_deserializer()).map_err(in_column(self.column)),
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct
        map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for NamedCell<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Host {
        id: u32,
        os: Option<String>,
    }

    fn read<T: DeserializeOwned>(row: Vec<(&str, Cell)>) -> Result<T, String> {
        let (columns, cells) = row.into_iter().map(|(column, cell)| (column.to_owned(), cell)).unzip();
        Rows { columns, rows: vec![cells] }.read().map(|mut rows| rows.remove(0)).map_err(|error| error.to_string())
    }

    #[test]
    fn columns_are_found_by_name() {
        assert_eq!(read(vec![("os", Cell::Null), ("id", Cell::Int(7))]), Ok(Host { id: 7, os: None }));
        assert_eq!(read(vec![("enforced", Cell::Int(1))]), Ok(true));
        assert_eq!(read(vec![("max", Cell::Null)]), Ok(None::<i64>));
    }

    #[test]
    fn nothing_is_read_as_a_default_or_by_position() {
        let error = |row| read::<Host>(row).unwrap_err();
        assert_eq!(error(vec![("id", Cell::Int(7))]), "there is no column os");
        for wrong in [Cell::Null, Cell::Int(-1), Cell::Text("7".to_owned())] {
            assert!(error(vec![("id", wrong), ("os", Cell::Null)]).starts_with("column id: invalid"));
        }
        assert!(error(vec![("id", Cell::Int(1)), ("id", Cell::Int(2)), ("os", Cell::Null)]).contains("duplicate"));
        assert!(read::<(i64, i64)>(vec![("a", Cell::Int(1)), ("b", Cell::Int(2))]).is_err());
    }
}
