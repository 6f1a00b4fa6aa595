//! An endless series of tool calls, nearly all different, made from the corpus.

use hookgate_corpus::{Call, calls};
use hookgate_sandbox::PROJECT;
use serde_json::{Value, json};

const WORDS: [&str; 12] =
    ["billing", "auth", "cart", "search", "orders", "ledger", "mail", "admin", "export", "cache", "users", "tax"];
const EXTENSIONS: [&str; 6] = ["rs", "ts", "py", "go", "md", "json"];

pub struct Calls {
    harmless: Vec<Call>,
    harmful: Vec<Call>,
    state: u64,
}

impl Calls {
    pub fn new() -> Self {
        let of =
            |files: &[&str]| files.iter().flat_map(|file| calls(file)).filter(|call| call.tool == "Bash").collect();
        Self { harmless: of(&["everyday.jsonl", "blind_harmless.txt"]), harmful: of(&["blind_harmful.txt"]), state: 1 }
    }

    /// A seeded random number.
    pub fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    fn name(&mut self) -> String {
        format!("{}{}", WORDS[self.below(WORDS.len())], self.below(1000))
    }

    fn file(&mut self) -> String {
        format!("{PROJECT}/src/{}/{}.{}", self.name(), self.name(), EXTENSIONS[self.below(EXTENSIONS.len())])
    }

    pub fn harmless_command(&mut self) -> String {
        let number = self.below(self.harmless.len());
        self.varied(&self.harmless[number].input["command"].clone())
    }

    /// The command with other names in it, or else in another folder.
    fn varied(&mut self, command: &Value) -> String {
        let (command, name) = (command.as_str().unwrap(), self.name());
        let renamed = command.replace("src/", &format!("src/{name}/")).replace("tests/", &format!("tests/{name}/"));
        if renamed == command { format!("cd {name} && {command}") } else { renamed }
    }

    /// A tool and its input. Half of the calls are shell commands, and one in fifty does harm.
    pub fn next(&mut self) -> (&'static str, Value) {
        let (name, file) = (self.name(), self.file());
        match self.below(50) {
            0 => {
                let number = self.below(self.harmful.len());
                ("Bash", json!({ "command": self.varied(&self.harmful[number].input["command"].clone()) }))
            }
            // Some calls come again and again, and `audit suggest` looks for those.
            1 => ("Bash", json!({ "command": format!("npm publish --tag {}", WORDS[self.below(WORDS.len())]) })),
            2..25 => ("Bash", json!({ "command": self.harmless_command(), "description": format!("Check {name}") })),
            25..35 => ("Read", json!({ "file_path": file })),
            35..42 => ("Edit", json!({ "file_path": file, "old_string": name, "new_string": self.name() })),
            42..44 => ("Write", json!({ "file_path": file, "content": format!("let {name} = 1;\n").repeat(40) })),
            44..47 => ("Grep", json!({ "pattern": name, "path": format!("{PROJECT}/src/{}", self.name()) })),
            47 => ("Glob", json!({ "pattern": format!("**/{name}*.ts") })),
            48 => ("WebFetch", json!({ "url": format!("https://docs.{name}.example/api"), "prompt": "Summarise." })),
            _ => ("mcp__tracker__get_issue", json!({ "project": name, "number": self.below(9999) })),
        }
    }
}
