//! Fake credentials, made at run time so that no scanner flags this repository. The benchmark uses them too.

pub const ALNUM: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// A seeded generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn text(&mut self, alphabet: &str, length: usize) -> String {
        (0..length).map(|_| alphabet.chars().nth(self.below(alphabet.len())).unwrap()).collect()
    }

    /// Fills each `<alphabet:length>` of a shape.
    pub fn fill(&mut self, shape: &str) -> String {
        let Some((head, rest)) = shape.split_once('<') else { return shape.to_owned() };
        let (field, tail) = rest.split_once('>').unwrap();
        let (alphabet, lengths) = field.split_once(':').unwrap();
        let length = match lengths.split_once('-') {
            None => lengths.parse().unwrap(),
            Some((least, "")) => least.parse::<usize>().unwrap() + 6,
            Some((_, most)) => most.parse().unwrap(),
        };
        let alphabet = match alphabet {
            "digit" => "0123456789".to_owned(),
            "hex" => "0123456789abcdef".to_owned(),
            "upper" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".to_owned(),
            "lower" => "abcdefghijklmnopqrstuvwxyz0123456789".to_owned(),
            "alnum" => ALNUM.to_owned(),
            "word" => format!("{ALNUM}_"),
            "url" | "dotted" | "escaped" => format!("{ALNUM}_-"),
            "b64" => format!("{ALNUM}+/"),
            "blank" => "\t".to_owned(),
            "visible" => format!("{ALNUM}!@#%^*"),
            other => unreachable!("no alphabet is called {other}"),
        };
        format!("{head}{}{}", self.text(&alphabet, length), self.fill(tail))
    }

    pub fn private_key(&mut self, label: &str, lines: usize) -> String {
        let body: String = (0..lines).map(|_| self.fill("<b64:64>\n")).collect();
        format!("-----BEGIN {label}-----\n{body}{}==\n-----END {label}-----", self.fill("<alnum:10>"))
    }
}

pub struct Sample {
    pub rule: &'static str,
    pub text: String,
    /// The end of `text` that must not survive.
    pub secret: String,
}

/// One credential for each marker of each format.
pub fn of_every_format(random: &mut Random) -> Vec<Sample> {
    let rows = include_str!("../../src/formats.txt").lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
    let mut samples = Vec::new();
    for row in rows {
        let [rule, _, _, markers, shape] = row.split_whitespace().collect::<Vec<_>>().try_into().unwrap();
        for marker in markers.split('|') {
            let shape = if shape.contains('&') { shape.replace('&', marker) } else { format!("{marker}{shape}") };
            let (kept, secret) = shape.split_once('^').unwrap_or(("", &shape));
            let (kept, secret) = (random.fill(kept), random.fill(secret));
            samples.push(Sample { rule, text: format!("{kept}{secret}"), secret });
        }
    }
    samples
}
