//! Other clients' files keep their comments and their order.

use hookgate_settings::agent::{ALL, Addition, HookPlan, gate_hooks};
use hookgate_settings::{ConfigDocument, ConfigError, Endpoint, Os, Settings, Syntax, Tier, merge, unmerge};
use serde_json::json;

fn addition() -> Settings {
    let addition =
        json!({ "top": true, "features": { "hooks": true }, "hooks": { "Pre": [{ "hooks": [{ "n": 1 }] }] } });
    addition.as_object().unwrap().clone()
}

#[test]
fn an_addition_can_be_taken_out_without_a_trace() {
    let toml = [
        "",
        "# only a comment\n",
        "a = 1 # one\n\n# about b\n[b]\nc = 1979-05-27\n# last\n",
        "features = { hooks = false, other = 1 }\n",
        "features.other = 1\nhooks.Pre = [\n  { matcher = 'a' }, # first\n]\n",
        "[features]\n\n[[hooks.Pre]]\nmatcher = 'a'\n\n[other]\n\n[[hooks.Pre]]\nmatcher = 'b'\n",
        "\u{feff}a = 1\r\nb = '''\r\ntext'''",
    ];
    let jsonc = [
        "{\"a\":1}",
        "// head\n{\n  \"a\": \"http://x\" // why\n}\n",
        "{\r\n\t/* a */\r\n\t\"hooks\": {\r\n\t\t\"Pre\": [\r\n\t\t\t1 // mine\r\n\t\t]\r\n\t}\r\n}",
    ];
    for (text, syntax) in
        toml.map(|text| (text, Syntax::Toml)).into_iter().chain(jsonc.map(|text| (text, Syntax::JsonWithComments)))
    {
        let document = ConfigDocument::parse(text.as_bytes(), syntax).unwrap();
        let mut settings = document.settings().clone();
        let receipt = merge(&mut settings, &addition()).unwrap();
        let edited = ConfigDocument::parse(document.rewritten(&settings).unwrap().as_bytes(), syntax).unwrap();
        assert_eq!(edited.settings(), &settings);
        unmerge(&mut settings, &receipt);
        assert_eq!(edited.rewritten(&settings).unwrap(), text);
    }
}

#[test]
fn a_mark_that_the_client_cannot_read_is_dropped() {
    let utf16: Vec<u8> = "\u{feff}{} // a".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["\u{feff}{} // a".as_bytes(), &utf16] {
        let document = ConfigDocument::parse(bytes, Syntax::JsonWithComments).unwrap();
        assert!(document.has_unreadable_mark());
        assert_eq!(document.rewritten(document.settings()).unwrap(), "{} // a");
    }
}

#[test]
fn what_cannot_be_read_or_edited_safely_is_refused() {
    let error =
        |bytes: &[u8], syntax| ConfigDocument::parse(bytes, syntax).and_then(|file| file.rewritten(&addition())).err();
    assert_eq!(error(b"a = '\xff'", Syntax::Toml), Some(ConfigError::NotText));
    assert_eq!(error(&vec![b' '; 3 << 20], Syntax::Toml), Some(ConfigError::TooLarge));
    assert_eq!(error(b"{\"top\": 1, \"top\": 2} // twice", Syntax::JsonWithComments), Some(ConfigError::NotEditable));
    for (text, syntax) in [("a = ", Syntax::Toml), ("// a\n", Syntax::JsonWithComments)] {
        let deep = format!("{text}{}", "[".repeat(100_000));
        assert!(matches!(error(deep.as_bytes(), syntax), Some(ConfigError::Invalid(_))));
    }
}

#[test]
fn a_hook_is_read_back_with_the_paths_that_it_was_written_with() {
    for (os, folder) in [(Os::Linux, r#"/o'b "c" $D \ `e` ; #"#), (Os::Windows, r"C:\Program Files\o'b $D")] {
        let path = |name| format!("{folder}/{name}");
        let endpoint =
            Endpoint::Command { binary: path("hookgate"), policy: Some(path("p")), state_dir: Some(path("s")) };
        for agent in ALL {
            let addition =
                Addition::new(agent, &HookPlan { endpoint: &endpoint, own_policy: true, os, tier: Tier::Managed });
            let hooks = addition.unwrap().hooks;
            let gates = gate_hooks(&hooks);
            assert_eq!(gates.len(), agent.events().len());
            assert!(gates.iter().all(|gate| gate.endpoint == endpoint && gate.words.len() == 10), "{hooks:#?}");
        }
    }
}
