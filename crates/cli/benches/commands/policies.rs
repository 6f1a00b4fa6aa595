//! Policies with every kind of rule.

/// `@` stands for the rule's number.
const SOUND: [&str; 16] = [
    "verdict = 'deny'\ncommand = 'tool@'\nexamples = { match = ['tool@ go'], miss = ['ls'] }",
    "verdict = 'ask'\ncommand = { program = 'acme', subcommand = 'job@' }\nexamples = { match = ['acme job@'] }",
    "verdict = 'deny'\ncommand = { program = 'deploy@', option = '--force' }\nunless = [{ command = { option = '-n' } }]",
    "verdict = 'deny'\npath = { glob = 'private@/**', access = 'read' }\nexamples = { match = ['cat private@/a'] }",
    "verdict = 'ask'\npath = { glob = '**/*.ext@', access = 'write' }",
    "verdict = 'deny'\nhost = '*.site@.example'\nexamples = { miss = ['curl https://example.org'] }",
    "verdict = 'ask'\nmcp = { server = 'server@', tool = 'delete_*' }",
    "verdict = 'deny'\npackage = { ecosystem = 'npm', name = 'package@' }",
    "verdict = 'deny'\ntools = 'mcp__other@__*'",
    "verdict = 'ask'\nfield = { 'tool_input.command' = '*phrase@*' }",
    "verdict = 'deny'\nfield = { 'tool_input.command' = { regex = 'wipe@ +all' } }",
    "verdict = 'ask'\ncommand = 'kubectl'\nwhen = { kube_context = 'cluster@' }",
    "verdict = 'approve'\ncommand = 'safe@'",
    "mark = 'mark@'\npath = { glob = 'customers@/**', access = 'read' }",
    "verdict = 'deny'\nafter = 'mark<'\nhost = 'out@.example'",
    "verdict = 'ask'\nover = 20\ncommand = 'often@'",
];

/// Each has a finding. `<` stands for the number of the rule before.
const MISTAKEN: [&str; 8] = [
    "verdict = 'deny'\ncommand = 'tool@'\nunless = [{ command = 'tool@' }]",
    "verdict = 'allow'\ncommand = 'listed@'",
    "verdict = 'deny'\ncommand = 'twice@'\ntrial_until = 2001-01-01",
    "verdict = 'ask'\ncommand = 'twice<'",
    "verdict = 'deny'\ntools = 'Bsah'\ncommand = 'typo@'",
    "mark = 'mark@'\nafter = 'mrak@'\npath = 'data@/**'",
    "verdict = 'deny'\nhost = 'host@.example'\nwhen = { git_branch = 'refs/heads/b@' }",
    "verdict = 'deny'\ncommand = 'other@'\nexamples = { match = ['ls'] }\noverride = { approvers = 'sre' }",
];

/// One rule in this many has an exception.
const RULES_PER_EXCEPTION: usize = 16;

fn policy(rules: usize, kinds: &[&str], exception: &str) -> String {
    let mut text = "include = ['standard']\n".to_owned();
    for (number, kind) in (0..rules).zip(kinds.iter().cycle()) {
        let exception = if number % RULES_PER_EXCEPTION == 0 { exception } else { "" };
        let rule = format!("\n[[rule]]\nid = 'acme.rule-@'\nreason = 'Ask the team.'\n{kind}\n{exception}");
        text += &rule.replace('@', &number.to_string()).replace('<', &number.saturating_sub(1).to_string());
    }
    text
}

/// Lint finds nothing in it.
pub fn sound(rules: usize) -> String {
    let exception = "[[exception]]\nrules = ['acme.rule-@']\nreason = 'Safe.'\ncommand = { option = '--dry-run' }\n";
    policy(rules, &SOUND, exception)
}

pub fn mistaken(rules: usize) -> String {
    policy(rules, &MISTAKEN, "[[exception]]\nrules = ['acme.rlue-@']\nreason = 'Safe.'\ncommand = 'tool@'\n")
}
