use hookgate_scripts::MAX_FILE_BYTES;

use crate::{check, plan};

#[test]
fn what_names_itself_comes_to_an_end() {
    check(&[("Makefile", "A = $(A)\na: b\n\techo $(A)\nb: a\n")], &[("make", "echo ?")]);
    check(&[("justfile", "import 'justfile'\nv := v\na: a\n  echo {{v}}\n")], &[("just", "echo ?")]);
    check(&[("Taskfile.yml", "tasks:\n  a: {deps: [a], cmd: echo}\n")], &[("task a", "echo")]);
    check(&[("mise.toml", "[tasks.a]\ndepends = ['a']\nrun = 'echo'\n")], &[("mise run a", "echo")]);
}

#[test]
fn a_file_past_a_limit_is_named() {
    let lines = |line: &dyn Fn(usize) -> String| (0..100).map(line).collect::<String>();
    let doubling = (0..40).map(|n| format!("V{n} = $(V{0})$(V{0})\n", n + 1)).collect::<String>();
    let doubling = format!("{doubling}V40 = {}\nx:\n\t$(V0)\n", "x".repeat(1000));
    for (file, text, command, why) in [
        ("Makefile", doubling, "make", "it expands to too much"),
        ("Makefile", lines(&|n| format!("t{n}: t{}\n", n + 1)), "make", "it is nested too deeply"),
        ("Makefile", "include Makefile\n".to_owned(), "make", "it is nested too deeply"),
        ("Makefile", " ".repeat(MAX_FILE_BYTES + 1), "make", "it is too large"),
        ("justfile", format!("v := {}\n", "(".repeat(10_000)), "just", "it is nested too deeply"),
        ("justfile", "mod a 'justfile'\n".to_owned(), &format!("just{}", " a".repeat(100)), "it is nested too deeply"),
        ("Taskfile.yml", format!("{}x", "- ".repeat(10_000)), "task", "it cannot be parsed"),
        ("mise.toml", format!("a = {}", "[".repeat(10_000)), "mise run a", "it cannot be parsed"),
        ("package.json", "{".to_owned(), "npm test", "it cannot be parsed"),
    ] {
        let unread = plan(&[(file, &text)], command).unread;
        assert_eq!(Vec::from_iter(unread.iter().map(|unread| unread.why)), [why], "{command}");
    }
}

/// Each file is small, and would take gigabytes or minutes if the product of its two parts were not counted.
#[test]
fn work_that_multiplies_is_counted() {
    let many = |piece: &str| (0..3_000).map(|n| piece.replace('#', &n.to_string())).collect::<String>();
    let long = "x".repeat(100_000);
    let mise = |text: String| ("mise.toml", text, "mise run a");
    let just = |text: String| ("justfile", text, "just");
    let make = |text: String| ("Makefile", text, "make");
    let task = |text: String| ("Taskfile.yml", text, "task a");
    let cases = [
        just(format!("v := {}\"'\"{}\na:\n", "quote(".repeat(20), ")".repeat(20))),
        just(format!("a: {}\nb x y='{long}':\n", many("(b '#') "))),
        just(format!("a: {}\nb x: {}\n{long}:\n", many("(b '#') "), long)),
        just(format!("export v := '{long}'\na:\n{}", many("  {{''}}\n"))),
        make(format!("V := $(info $(addprefix {long},{}))\n", many("#\t"))),
        make(format!("V := $(foreach {long},{},)\n", many("# "))),
        make(format!("export V = {long}\na:\n{}", many("\t@\n"))),
        make(format!("export {long}\na: {0}\n{0}:\n\t@\n", many("t# "))),
        make(format!("a: {}\nt%: none {long}\n\tb\n", many("t# "))),
        mise(format!("vars.v = '{long}'\ntasks.a = ''\n[env]\n{}", many("V# = '{{vars.v}}'\n"))),
        mise(format!("[tasks.a.run]\nargs = ['{long}']\ntasks = [{}]\n", many("'t#',"))),
        task(format!("x: &x [{}]\ntasks:\n{}", many("a#,").repeat(10), many("  t#: {aliases: *x}\n"))),
        task(format!("env: {{V: {long}}}\ntasks:\n  a: [{}]\n", many("' ',"))),
    ];
    for (number, (file, text, command)) in cases.iter().enumerate() {
        let unread = plan(&[(file, text)], command).unread;
        assert!(unread.iter().any(|unread| unread.why == "it expands to too much"), "case {number}: {unread:?}");
    }
}

/// Each would take minutes if every word went through all the others.
#[test]
fn a_long_command_line_is_read_in_one_pass() {
    let many = |words: &str| words.repeat(50_000);
    let project = [("Makefile", "a:\n\techo a\n"), ("justfile", "a:\n  echo a\n")];
    for command in [
        format!("make{}", many(" -k a")),
        format!("just{}{}", many(" -q"), many(" a")),
        format!("just{} a", many(" --set v w")),
        format!("make{} -C /app", many(" -C a/..")),
    ] {
        assert_eq!(Vec::from_iter(plan(&project, &command).steps.iter().map(|step| &step.code)), ["echo a"]);
    }
    assert_eq!(plan(&project, &format!("make{}", many(" -C a"))).steps, []);
}
