//! The files that the commands are run on. Each size has a folder, with the same names in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use serde_json::json;

use crate::calls::Calls;
use crate::ledgers::{Sessions, transcript, write_ledger};
use crate::policies;

/// The large inputs are this many times the small ones.
pub const GROWTH: usize = 10;

pub struct Inputs {
    pub folder: PathBuf,
    /// 1 or [`GROWTH`].
    pub scale: usize,
}

impl Inputs {
    pub fn write_both(parent: &Path) -> [Self; 2] {
        [("small", 1), ("large", GROWTH)].map(|(name, scale)| {
            let inputs = Self { folder: parent.join(name), scale };
            inputs.write_all();
            inputs
        })
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn write_all(&self) {
        let (records, rules) = (10_000 * self.scale, 1000 * self.scale);
        thread::scope(|scope| {
            scope.spawn(|| write_ledger(&self.folder.join("sessions"), records, Sessions::new().all_events()));
            write_ledger(&self.folder.join("calls"), records, Sessions::new().calls_only());
            let different: Vec<_> = Sessions::new().calls_only().take(1000).collect();
            write_ledger(&self.folder.join("repeats"), records, different.into_iter().cycle());
        });
        self.write("transcript.jsonl", transcript(2000 * self.scale));
        self.write("rules.toml", policies::sound(rules));
        self.write("mistakes.toml", policies::mistaken(rules));
        self.write("strict.toml", "include = ['strict']\n");
        self.write("history.toml", policies::sound(16));
        self.write("output.toml", "include = ['standard']\n[output]\nredact = true\ncompact = true\n");
        self.write("fleet.toml", "include = ['standard']\n[fleet]\nupload_content = true\n");

        let entry = |number| [format!("Bash(tool{number} *)"), format!("Read(./private{number}/**)")];
        let entries: Vec<_> = (0..rules / 2).flat_map(entry).collect();
        self.write("settings.json", json!({ "permissions": { "deny": entries } }).to_string());

        let mut calls = Calls::new();
        let commands: Vec<_> = (0..50 * self.scale).map(|_| format!("({}\n)", calls.harmless_command())).collect();
        self.write("command.txt", commands.join("\n"));
        let outputs = (0..).flat_map(hookgate_corpus::outputs).flat_map(|output| output.text.into_bytes());
        self.write("output.txt", outputs.take(1_000_000 * self.scale).collect::<Vec<_>>());
        for number in 0..200 * self.scale {
            self.write(&format!("app/data/part{}/{number}.csv", number % 20), format!("{number},shipped\n").repeat(50));
        }
    }
}
