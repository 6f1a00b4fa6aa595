#![no_main]

use std::sync::LazyLock;

use hookgate_fuzz::project::{FOLDER, Project};
use hookgate_policy::Policy;
use hookgate_scripts::{Call, Plan, Runner};
use serde_json::json;

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::from_text("", "include = ['standard']").unwrap());

/// What a runner's limit on work allows the steps to hold.
const MAX_PLAN_BYTES: usize = 64 << 20;
/// A plan that has taken more work is not made again, since more bytes could take it past the limit.
const LITTLE_WORK: usize = 1 << 20;

fn plan(project: &Project) -> Option<Plan> {
    let words: Vec<String> = project.command.split_whitespace().map(str::to_owned).collect();
    let (program, arguments) = words.split_first()?;
    Some(Runner::named(program)?.plan(Call { arguments, folder: FOLDER, environment: &[] }, project))
}

fn check(project: &Project, found: Plan) {
    let texts = found.steps.iter().flat_map(|step| step.variables.iter().chain(&step.arguments).chain([&step.code]));
    assert!(texts.map(String::len).sum::<usize>() <= MAX_PLAN_BYTES, "the plan is past its limit");
    for step in &found.steps {
        assert!(step.file.starts_with('/') && step.line > 0, "a step has no place: {step:?}");
    }
    if found.work < LITTLE_WORK && project.files.values().all(|text| !text.contains(['\r', '\u{feff}'])) {
        let mut on_windows = project.clone();
        on_windows.files.values_mut().for_each(|text| *text = format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let again = plan(&on_windows).unwrap();
        assert_eq!((found.steps, found.unread), (again.steps, again.unread), "line ends change the plan");
    }
}

hookgate_fuzz::fuzz_text!(|text| {
    let project = Project::parse(text);
    if let Some(found) = plan(&project) {
        check(&project, found);
    }
    project.decide_and_replay(&POLICY, "Bash", json!({ "command": project.command }));
});
