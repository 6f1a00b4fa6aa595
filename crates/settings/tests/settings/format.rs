use hookgate_settings::Format;
use serde_json::json;

use crate::object;

#[test]
fn a_registry_file_is_ascii_with_both_layers_of_escapes() {
    assert_eq!(
        Format::Registry.write(&object(json!({ "command": "C:\\Zoë\n\"x\"" }))),
        concat!(
            "Windows Registry Editor Version 5.00\r\n\r\n[HKEY_LOCAL_MACHINE\\SOFTWARE\\Policies\\ClaudeCode]\r\n",
            r#""Settings"="{\"command\":\"C:\\\\Zo\\u00eb\\n\\\"x\\\"\"}""#,
            "\r\n"
        )
    );
}

#[test]
fn a_profile_holds_the_settings_as_typed_properties() {
    let settings = object(json!({ "on": true, "gone": null, "list": [15, 1.5, "</string>&"] }));
    let profile = Format::Profile.write(&settings);
    let flat = profile.replace(['\n', '\t'], "");
    assert!(flat.contains("<key>PayloadType</key><string>com.anthropic.claudecode</string>"), "{profile}");
    let expected = "<key>on</key><true/><key>list</key><array><integer>15</integer><real>1.5</real>\
        <string>&#60;/string&#62;&#38;</string></array></dict></array></dict></plist>";
    assert!(flat.ends_with(expected), "{profile}");
    assert_eq!(profile, Format::Profile.write(&settings));
}
