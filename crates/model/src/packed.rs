//! Large results, held as JSON text a part at a time.
//!
//! A tree of values takes 10 to 40 times the memory of its text. So in a large tool result, a long run of an array's
//! items or of an object's members is replaced by one string that holds their JSON: a packed part. Whoever walks a result
//! calls [`unpack`] on its strings, and [`to_json`] writes the result as it was.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// The key of a tool's result, at the top of a payload or in one of its `tool_calls`.
const RESULT: &str = "tool_response";
const CALLS: &str = "tool_calls";
/// How many values make a part.
const PART_VALUES: usize = 4096;
/// Fewer are left as they are, so that a name stays beside the large value that it names.
const FEWEST_PACKED: usize = 64;

/// Begins each packed part and its key. It is random, so no payload can forge one.
static MARK: OnceLock<String> = OnceLock::new();

fn mark() -> &'static str {
    MARK.get_or_init(|| format!("\0{:016x}", RandomState::new().hash_one(())))
}

fn packed_json(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK.get()?)
}

pub fn is_packed(value: &Value) -> bool {
    packed_json(value).is_some()
}

/// If `value` is a packed part: its items as an array, or its members as an object.
pub fn unpack(value: &Value) -> Option<Value> {
    serde_json::from_str(packed_json(value)?).ok()
}

/// The opposite of [`unpack`].
pub fn pack(part: &Value) -> Value {
    let mut text = format!("{}{part}", mark());
    text.shrink_to_fit();
    text.into()
}

/// JSON text, with what is packed in its place.
pub fn to_json(value: &Value) -> String {
    fn write(value: &Value, json: &mut String) {
        let (brackets, members): ([char; 2], Vec<_>) = match value {
            Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Value::Object(fields) => (['{', '}'], fields.iter().map(|(key, field)| (Some(key), field)).collect()),
            _ => return json.push_str(&value.to_string()),
        };
        json.push(brackets[0]);
        for (at, (key, member)) in members.into_iter().enumerate() {
            json.extend((at > 0).then_some(','));
            if let Some(part) = packed_json(member) {
                json.extend(part.get(1..part.len() - 1));
            } else {
                json.extend(key.map(|key| format!("{}:", Value::from(key.as_str()))));
                write(member, json);
            }
        }
        json.push(brackets[1]);
    }
    if MARK.get().is_none() {
        return value.to_string();
    }
    let mut json = String::new();
    write(value, &mut json);
    json
}

/// Reads a payload, and packs its results.
pub(crate) fn parse(json: &[u8]) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let read = Place::Call.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| read.value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// The payload, its list of calls, or one of those.
    Call,
    InResult,
}

struct Read {
    value: Value,
    /// How many values it is made of. `None` if it has a packed part, since it is then never packed itself.
    size: Option<usize>,
}

impl Read {
    fn single<E>(value: impl Into<Value>) -> Result<Self, E> {
        Ok(Self { value: value.into(), size: Some(1) })
    }
}

/// The members of an array or an object that is being read. An array's have no keys.
struct Members {
    packs: bool,
    all: Vec<(Option<String>, Value)>,
    /// Where the members begin that may yet be packed, and how many values they are made of.
    run: (usize, usize),
    has_part: bool,
}

impl Members {
    fn new(place: Place) -> Self {
        Self { packs: place == Place::InResult, all: Vec::new(), run: (0, 0), has_part: false }
    }

    fn push(&mut self, key: Option<String>, Read { value, size }: Read) {
        if size.is_none() {
            self.end_run();
        }
        self.all.push((key, value));
        self.run.1 += size.unwrap_or_default();
        if size.is_none() || self.run.1 >= PART_VALUES {
            self.has_part = true;
            self.end_run();
        }
    }

    fn end_run(&mut self) {
        if self.packs && self.run.1 >= FEWEST_PACKED {
            let run = self.all.split_off(self.run.0);
            let is_object = run.iter().any(|(key, _)| key.is_some());
            let key = is_object.then(|| format!("{}{}", mark(), self.all.len()));
            self.all.push((key, pack(&container(run, is_object))));
        }
        self.run = (self.all.len(), 0);
    }

    fn finish(mut self, is_object: bool) -> Read {
        if self.has_part {
            self.end_run();
        }
        Read { size: (!self.has_part).then_some(self.run.1 + 1), value: container(self.all, is_object) }
    }
}

fn container(members: Vec<(Option<String>, Value)>, is_object: bool) -> Value {
    if is_object {
        members.into_iter().filter_map(|(key, value)| Some((key?, value))).collect::<Map<_, _>>().into()
    } else {
        members.into_iter().map(|(_, value)| value).collect()
    }
}

impl<'de> DeserializeSeed<'de> for Place {
    type Value = Read;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Read, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place {
    type Value = Read;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Read, E> {
        Read::single(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Read, E> {
        Read::single(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Read, E> {
        Read::single(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Read, E> {
        Read::single(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Read, E> {
        Read::single(value)
    }

    fn visit_str<E>(self, value: &str) -> Result<Read, E> {
        Read::single(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Read, A::Error> {
        let mut members = Members::new(self);
        while let Some(item) = items.next_element_seed(self)? {
            members.push(None, item);
        }
        Ok(members.finish(false))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Read, A::Error> {
        let mut members = Members::new(self);
        while let Some(key) = fields.next_key::<String>()? {
            let field = match key.as_str() {
                _ if self == Self::InResult => fields.next_value_seed(self)?,
                RESULT => fields.next_value_seed(Self::InResult)?,
                CALLS => fields.next_value_seed(self)?,
                _ => Read::single::<A::Error>(fields.next_value::<Value>()?)?,
            };
            members.push(Some(key), field);
        }
        Ok(members.finish(true))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values_in(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(values_in).sum(),
            Value::Object(fields) => fields.values().map(values_in).sum(),
            _ => 0,
        }
    }

    #[test]
    fn a_large_result_of_any_shape_takes_few_values_and_is_written_as_it_was() {
        let rows: Value =
            (0..5000).map(|n| json!({ "id": n, "name": format!("é\"{n}"), "tags": [null, 1.5] })).collect();
        let members: Map<_, _> = (0..20_000).map(|n| (format!("k{n}"), json!(true))).collect();
        let table = vec![vec![-1; 3000]; 9];
        for result in
            [json!({ "name": "rows", "value": rows, "next": 2 }), json!([members, "x", members]), json!(table)]
        {
            let call = json!({ "tool_name": "a", "tool_response": result });
            for payload in [json!({ "tool_calls": [call] }), call] {
                let text = payload.to_string();
                let read = parse(text.as_bytes()).unwrap();
                assert!(values_in(&read) < 50, "{}", values_in(&read));
                assert!(to_json(&read) == text);
            }
        }
    }

    #[test]
    fn a_calls_input_is_never_packed() {
        let payload = json!({ "tool_input": { "tool_response": vec![1; 20_000] }, "other": vec![1; 20_000] });
        assert!(parse(payload.to_string().as_bytes()).unwrap() == payload);
    }
}
