//! The same settings, packed for each way of delivering them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For `managed-settings.json`, a drop-in, or server-managed settings.
    Json,
    /// A macOS configuration profile.
    Profile,
    /// A file for Windows' `reg import`.
    Registry,
}

impl Format {
    pub fn write(self, settings: &Settings) -> String {
        match self {
            Self::Json => format!("{:#}\n", Value::Object(settings.clone())),
            Self::Profile => profile(settings),
            Self::Registry => registry(settings),
        }
    }
}

fn registry(settings: &Settings) -> String {
    let mut value = String::new();
    for unit in Value::Object(settings.clone()).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ (b'\\' | b'"')) => value.extend(['\\', byte.into()]),
            Ok(byte @ b' '..=b'~') => value.push(byte.into()),
            // As a JSON escape, so that the file reads the same in every code page.
            _ => value += &format!("\\\\u{unit:04x}"),
        }
    }
    let key = r"[HKEY_LOCAL_MACHINE\SOFTWARE\Policies\ClaudeCode]";
    format!("Windows Registry Editor Version 5.00\r\n\r\n{key}\r\n\"Settings\"=\"{value}\"\r\n")
}

fn profile(settings: &Settings) -> String {
    // A profile replaces the one with the same identifier; its UUID says whether the content changed.
    let payload = |identifier: &str, kind: &str, content: Settings| {
        let mut payload = Settings::from_iter([
            ("PayloadType".to_owned(), kind.into()),
            ("PayloadIdentifier".to_owned(), identifier.into()),
            ("PayloadUUID".to_owned(), uuid(&json!([identifier, settings]).to_string()).into()),
            ("PayloadVersion".to_owned(), 1.into()),
            ("PayloadDisplayName".to_owned(), "hookgate for Claude Code".into()),
        ]);
        payload.extend(content);
        Value::Object(payload)
    };
    let preferences = payload("hookgate.claude-code.settings", "com.anthropic.claudecode", settings.clone());
    let envelope = Settings::from_iter([
        ("PayloadScope".to_owned(), "System".into()),
        ("PayloadRemovalDisallowed".to_owned(), true.into()),
        ("PayloadContent".to_owned(), json!([preferences])),
    ]);
    let mut out = concat!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n",
        "<!DOCTYPE plist PUBLIC \"-//Apple//DTD PLIST 1.0//EN\" \"http://www.apple.com/DTDs/PropertyList-1.0.dtd\">\n",
        "<plist version=\"1.0\">\n",
    )
    .to_owned();
    write_property(&mut out, &payload("hookgate.claude-code", "Configuration", envelope), "");
    out + "</plist>\n"
}

fn write_property(out: &mut String, value: &Value, indent: &str) {
    let inner = format!("{indent}\t");
    let last_line = match value {
        // A property list has no null; to the client, null and absent are the same.
        Value::Null => return,
        Value::Bool(flag) => format!("<{flag}/>"),
        Value::Number(number) if number.is_f64() => format!("<real>{number}</real>"),
        Value::Number(number) => format!("<integer>{number}</integer>"),
        Value::String(text) => format!("<string>{}</string>", xml_text(text)),
        Value::Array(items) => {
            out.extend([indent, "<array>\n"]);
            items.iter().for_each(|item| write_property(out, item, &inner));
            "</array>".to_owned()
        }
        Value::Object(members) => {
            out.extend([indent, "<dict>\n"]);
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                out.extend([&inner, "<key>", &xml_text(key), "</key>\n"]);
                write_property(out, member, &inner);
            }
            "</dict>".to_owned()
        }
    };
    out.extend([indent, &last_line, "\n"]);
}

fn xml_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '<' | '>' | '\0'..' ' => format!("&#{};", u32::from(letter)),
        plain => plain.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A version 8 UUID from a hash, so that the same settings always give the same file.
fn uuid(content: &str) -> String {
    let hash = hex::encode_upper(Sha256::digest(content));
    let mut digits = hash.chars();
    let digit = |place| if place == 'x' { digits.next().unwrap_or('0') } else { place };
    "xxxxxxxx-xxxx-8xxx-8xxx-xxxxxxxxxxxx".chars().map(digit).collect()
}
