//! Outputs of commands, written from public reports, with what the model must and must not get of each.

use serde_json::Value;

const CASES: &str = include_str!("../outputs.jsonl");
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Clone, Debug)]
pub struct Output {
    pub class: String,
    pub command: String,
    pub text: String,
    pub has_failed: bool,
    /// The generated secrets, and other texts that must not be shown.
    pub hide: Vec<String>,
    pub keep: Vec<String>,
}

/// Every case, with the random values that `seed` gives.
pub fn outputs(seed: u64) -> Vec<Output> {
    let mut random = Random(seed);
    let output = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |key| case.get(key).and_then(Value::as_str).unwrap().to_owned();
        let list = |key| serde_json::from_value::<Vec<String>>(case.get(key).unwrap().clone()).unwrap();
        let (filled, secrets) = random.fill(&text("text"));
        Output {
            class: text("class"),
            command: text("command"),
            text: filled,
            has_failed: case.get("exit") != Some(&0.into()),
            hide: [list("hide"), secrets].concat(),
            keep: list("keep"),
        }
    };
    CASES.lines().map(output).collect()
}

struct Random(u64);

impl Random {
    /// Replaces each `{{alphabet:length}}`, and gives the secrets among the values.
    fn fill(&mut self, template: &str) -> (String, Vec<String>) {
        let mut parts = template.split("{{");
        let (mut text, mut secrets) = (parts.next().unwrap().to_owned(), Vec::new());
        for part in parts {
            let slot = part.split_once("}}").and_then(|(slot, rest)| Some((slot.split_once(':')?, rest)));
            let Some(((alphabet, length), rest)) = slot else {
                text.extend(["{{", part]);
                continue;
            };
            let value = self.word(alphabet.trim_start_matches("keep-"), length.parse().unwrap());
            text.extend([&value, rest]);
            secrets.extend(Some(value).filter(|_| !alphabet.starts_with("keep-")));
        }
        (text, secrets)
    }

    fn word(&mut self, alphabet: &str, length: usize) -> String {
        let letters = match alphabet {
            "hex" => "0123456789abcdef".to_owned(),
            "lower" => LOWER.to_owned(),
            "upper" => format!("{UPPER}234567"),
            "b64" => format!("{LOWER}{UPPER}0123456789+/"),
            _ => format!("{LOWER}{UPPER}0123456789"),
        };
        (0..length).map(|_| letters.chars().nth(self.below(letters.len())).unwrap()).collect()
    }

    /// A linear congruential generator, of which only the high bits are used.
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}
