//! The parameters of a statement.

use std::borrow::Cow;

/// A statement's parameter, written `$1`, `$2` and so on. `None` is NULL, which has a type in PostgreSQL.
#[derive(Clone, Debug)]
pub enum Param<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
}

/// Makes an array of [`Param`]s from integers and strings, or options of them.
macro_rules! params {
    ($($value:expr),* $(,)?) => { [$($crate::db::Param::from($value)),*] };
}
pub(crate) use params;

impl From<i64> for Param<'_> {
    fn from(number: i64) -> Self {
        Self::Int(Some(number))
    }
}

impl From<u32> for Param<'_> {
    fn from(number: u32) -> Self {
        Self::Int(Some(number.into()))
    }
}

impl From<bool> for Param<'_> {
    fn from(flag: bool) -> Self {
        Self::Int(Some(flag.into()))
    }
}

impl<'a> From<Cow<'a, str>> for Param<'a> {
    /// PostgreSQL refuses NUL in text, and one such character must not fail a whole upload.
    fn from(text: Cow<'a, str>) -> Self {
        Self::Text(Some(if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text }))
    }
}

impl<'a> From<&'a str> for Param<'a> {
    fn from(text: &'a str) -> Self {
        Cow::from(text).into()
    }
}

impl<'a> From<&'a String> for Param<'a> {
    fn from(text: &'a String) -> Self {
        Cow::from(text).into()
    }
}

impl From<String> for Param<'_> {
    fn from(text: String) -> Self {
        Cow::from(text).into()
    }
}

impl<'a, T: Into<Param<'a>> + Default> From<Option<T>> for Param<'a> {
    fn from(value: Option<T>) -> Self {
        // The default value serves only to tell which type the NULL has.
        let null = || match T::default().into() {
            Self::Int(_) => Self::Int(None),
            Self::Text(_) => Self::Text(None),
        };
        value.map_or_else(null, Into::into)
    }
}
