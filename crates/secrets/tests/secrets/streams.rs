use hookgate_secrets::settled;

use crate::redact;
use crate::samples::Random;

#[test]
fn a_text_cut_where_it_is_settled_is_redacted_as_the_whole_is() {
    let mut random = Random(10);
    let key = random.private_key("PRIVATE KEY", 3);
    let rest = random.fill("ghp_<alnum:36>\n- name: DB_PASSWORD\n  value: <alnum:9>\ntoken: |\n  <alnum:20>\nend\n");
    let text = format!("start\n{key}\n{rest}");
    for arrived in 0..=text.len() {
        let (head, tail) = text.split_at(settled(&text.as_bytes()[..arrived]));
        assert_eq!(redact(head) + &redact(tail), redact(&text), "after {arrived} bytes");
    }
    assert_eq!(settled(text.as_bytes()), text.len());
}
