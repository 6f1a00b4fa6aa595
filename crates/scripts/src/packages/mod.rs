//! The scripts in `package.json`, as npm, pnpm, yarn and bun run them.

mod manifest;

use self::manifest::{Package, Workspaces};
use crate::command_line::{CommandLine, Syntax};
use crate::files::{ancestors, join};
use crate::plan::{Planner, fits, quoted};
use crate::template::setting;
use crate::{Call, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

const INSTALL: &str = "preinstall install postinstall prepublish preprepare prepare postprepare";
const PACK: &str = "prepack prepare postpack";
const PUBLISH: &str = "prepublishOnly prepack prepare postpack publish postpublish";
const VERSION: &str = "preversion version postversion";

impl Manager {
    const fn syntax(self) -> Syntax {
        let valued = match self {
            Self::Npm => {
                "-C --prefix -w --workspace --registry --userconfig --globalconfig --loglevel --tag --otp --access --cache \
                 --script-shell --omit --include --only --scope --node-options --pack-destination -m --message --preid \
                 --before --cpu --os --install-strategy --logs-dir --proxy --https-proxy"
            }
            Self::Pnpm => {
                "-C --dir --prefix -F --filter --filter-prod --registry --reporter --loglevel --workspace-concurrency \
                 --resume-from --store-dir --tag"
            }
            Self::Yarn => {
                "--cwd --registry --cache-folder --modules-folder --mutex --network-timeout --from --include --exclude \
                 -j --jobs"
            }
            Self::Bun => "--cwd -F --filter --env-file -r --preload -e --eval -p --print --shell --elide-lines",
        };
        Syntax { valued, bundles: false, options_first: !matches!(self, Self::Npm) }
    }

    /// The manager's own commands, which a script of the same name does not replace.
    fn has_command(self, name: &str) -> bool {
        let commands = match self {
            Self::Npm => return true,
            Self::Pnpm => {
                "audit bin config create dedupe deploy dlx env exec fetch import init licenses link list ls outdated \
                           patch prune remove rm root setup store uninstall unlink why"
            }
            Self::Yarn => "audit bin cache config create dlx exec help info init link node remove unlink why",
            Self::Bun => "audit build create exec init link outdated patch pm remove rm test unlink upgrade why x",
        };
        commands.split_whitespace().any(|command| command == name)
    }
}

/// What a command runs in each package.
enum Wanted {
    /// A script with its arguments, and those named `pre` and `post` around it.
    Script(String, Vec<String>),
    /// Those of the listed scripts that the package has.
    Lifecycle(&'static str),
}

pub(crate) fn plan(manager: Manager, call: Call<'_>, planner: &mut Planner<'_>) {
    let syntax = manager.syntax();
    let mut line = CommandLine::read(call.arguments, syntax);
    let (mut selectors, mut everywhere) = (Vec::new(), false);
    match (manager, line.operands.first().map(String::as_str)) {
        (Manager::Yarn, Some("workspace")) => {
            line.subcommand(syntax);
            selectors.extend(line.subcommand(syntax));
        }
        (Manager::Yarn, Some("workspaces")) | (Manager::Pnpm, Some("recursive" | "multi" | "m")) => {
            everywhere = true;
            line.subcommand(syntax);
            if line.operands.first().is_some_and(|word| word == "foreach") {
                line.subcommand(syntax);
            }
        }
        _ => {}
    }
    let wanted = wanted(manager, &mut line);
    if wanted.is_empty() || line.has("-h --help -v --version") {
        return;
    }
    let installs = wanted.iter().any(|wanted| matches!(wanted, Wanted::Lifecycle(INSTALL)));
    let folder = join(call.folder, line.value("-C --prefix --dir --cwd").unwrap_or("."));
    let selecting =
        if manager == Manager::Npm { "-w --workspace" } else { "-F --filter --filter-prod --from --include" };
    selectors.extend(line.values(selecting).into_iter().map(str::to_owned));
    everywhere |= line.has("--workspaces -ws --ws") || (manager == Manager::Pnpm && line.has("-r --recursive"));

    let only_the_root = manager == Manager::Pnpm && line.has("-w --workspace-root");
    let is_wide = everywhere || installs || only_the_root || !selectors.is_empty();
    let packages = match is_wide.then(|| Workspaces::around(&folder, planner)).flatten() {
        Some(Workspaces { root, .. }) if only_the_root && !everywhere && selectors.is_empty() => Vec::from_iter(root),
        Some(Workspaces { root, mut members }) => {
            let may_be_root = manager != Manager::Npm && (!selectors.is_empty() || line.has("-A --all"));
            if installs || only_the_root || may_be_root || line.has("--include-workspace-root -iwr") {
                members.extend(root);
            }
            let own = Package::nearest(&folder, planner).filter(|_| installs);
            members.extend(own.filter(|own| members.iter().all(|member| member.file != own.file)));
            members.retain(|member| is_selected(member, &selectors, &folder, planner));
            members
        }
        None => Vec::from_iter(Package::nearest(&folder, planner)),
    };
    let ignores_scripts =
        line.has("--ignore-scripts") || setting(call.environment, "npm_config_ignore_scripts") == Some("true");
    // Yarn 2 and later, which have this file, run no `pre` and `post` scripts of a user's own.
    let is_later_yarn =
        manager == Manager::Yarn && ancestors(&folder).any(|one| planner.exists(&join(one, ".yarnrc.yml")));
    for (package, wanted) in packages.iter().flat_map(|package| wanted.iter().map(move |wanted| (package, wanted))) {
        match wanted {
            Wanted::Lifecycle(_) if ignores_scripts => {}
            Wanted::Lifecycle(names) => names.split(' ').for_each(|name| run(package, name, &[], planner)),
            Wanted::Script(name, arguments) => {
                for name in script_names(manager, package, name) {
                    if (ignores_scripts && manager == Manager::Npm) || is_later_yarn {
                        run(package, name, arguments, planner);
                    } else {
                        run_with_hooks(package, name, arguments, planner);
                    }
                }
            }
        }
    }
}

fn is_selected(package: &Package, selectors: &[String], folder: &str, planner: &mut Planner<'_>) -> bool {
    if !planner.spend(0)
        || !planner
            .spend(selectors.iter().map(|selector| selector.len() + package.name.len() + package.file.len()).sum())
    {
        return false;
    }
    let (excluded, included): (Vec<_>, Vec<_>) = selectors.iter().partition(|selector| selector.starts_with('!'));
    (included.is_empty() || included.iter().any(|selector| package.is_selected_by(selector, folder)))
        && !excluded.iter().any(|selector| fits(selector.trim_start_matches('!'), &package.name))
}

fn wanted(manager: Manager, line: &mut CommandLine) -> Vec<Wanted> {
    let is_npm = manager == Manager::Npm;
    let words = line.words();
    let Some((command, rest)) = words.split_first() else {
        return Vec::from_iter((manager == Manager::Yarn).then_some(Wanted::Lifecycle(INSTALL)));
    };
    let script = |name: &str, arguments: &[String]| {
        let arguments = arguments.strip_prefix(&["--".to_owned()]).filter(|_| !is_npm).unwrap_or(arguments);
        Wanted::Script(name.to_owned(), arguments.to_vec())
    };
    // npm takes any beginning of a command's name that no other command shares.
    let abbreviates = |name: &str, least: usize| is_npm && command.len() >= least && name.starts_with(command.as_str());
    let mut own_arguments = |options_first| {
        line.subcommand(Syntax { options_first, ..manager.syntax() });
        line.words()
    };
    let lifecycle = match command.as_str() {
        _ if matches!(command.as_str(), "run" | "run-script" | "rum" | "urn") || abbreviates("run-script", 4) => {
            let words = if is_npm { rest.to_vec() } else { own_arguments(true) };
            return Vec::from_iter(words.split_first().map(|(name, arguments)| script(name, arguments)));
        }
        "t" | "tst" | "tes" if is_npm || manager == Manager::Pnpm => return vec![script("test", rest)],
        "test" | "start" | "stop" | "restart" if is_npm => return vec![script(command, rest)],
        "install-test" | "it" | "install-ci-test" | "cit" | "clean-install-test" | "sit" => {
            return vec![Wanted::Lifecycle(INSTALL), script("test", &[])];
        }
        "install" | "i" | "ci" | "clean-install" | "ic" | "install-clean" | "add" => INSTALL,
        _ if abbreviates("install", 2) || abbreviates("isntall", 4) => INSTALL,
        "update" | "up" | "upgrade" if !is_npm => INSTALL,
        "pack" => PACK,
        "publish" => PUBLISH,
        _ if abbreviates("publish", 3) => PUBLISH,
        "version" if !rest.is_empty() => VERSION,
        _ if manager.has_command(command) => return Vec::new(),
        _ => return vec![script(command, rest)],
    };
    let names_packages = !own_arguments(false).is_empty();
    // The project's own scripts do not run when npm or pnpm is told to add a package.
    let adds = names_packages && matches!(manager, Manager::Npm | Manager::Pnpm);
    let runs_none =
        lifecycle == INSTALL && (adds || line.has("-g --global --dry-run --package-lock-only --lockfile-only"));
    Vec::from_iter((!runs_none).then_some(Wanted::Lifecycle(lifecycle)))
}

fn script_names<'a>(manager: Manager, package: &'a Package, name: &'a str) -> Vec<&'a str> {
    if let Some(regex) =
        name.strip_prefix('/').and_then(|name| name.strip_suffix('/')).filter(|_| manager == Manager::Pnpm)
    {
        // Only the plain beginning of the expression is compared, which selects too much rather than too little.
        let plain = regex.trim_start_matches('^').split(['.', '(', '[', '\\', '$', '+']).next().unwrap_or_default();
        let plain = if regex.contains('|') || plain.contains(['*', '?', '{']) { "" } else { plain };
        return package.scripts.keys().map(String::as_str).filter(|name| name.contains(plain)).collect();
    }
    if name == "restart" && !package.scripts.contains_key(name) { vec!["stop", "start"] } else { vec![name] }
}

fn run_with_hooks(package: &Package, name: &str, arguments: &[String], planner: &mut Planner<'_>) {
    if package.scripts.contains_key(name) || name == "start" {
        run(package, &format!("pre{name}"), &[], planner);
        run(package, name, arguments, planner);
        run(package, &format!("post{name}"), &[], planner);
    }
}

fn run(package: &Package, name: &str, arguments: &[String], planner: &mut Planner<'_>) {
    let (line, code) = match package.scripts.get(name) {
        Some((line, code)) => (*line, code.as_str()),
        None if name == "start" && planner.exists(&join(package.folder(), "server.js")) => (1, "node server.js"),
        None => return,
    };
    planner.push(|| Step {
        file: package.file.clone(),
        line,
        folder: package.folder().to_owned(),
        code: format!("{code}{}", quoted(arguments)),
        ..Step::default()
    });
}

/// `node --run NAME`, which runs no other script with it.
pub(crate) fn node_run(call: Call<'_>, planner: &mut Planner<'_>) {
    let line = CommandLine::read(call.arguments, Syntax { valued: "--run", bundles: false, options_first: true });
    if let Some(name) = line.value("--run")
        && let Some(package) = Package::nearest(call.folder, planner)
    {
        run(&package, name, &line.passed_on, planner);
    }
}

/// `npm-run-all 'lint:*' 'test -- --watch'`, in whose globs a colon stands for a slash.
pub(crate) fn run_all(call: Call<'_>, planner: &mut Planner<'_>) {
    let syntax = Syntax { valued: "--max-parallel --npm-path", bundles: false, options_first: false };
    let Some(package) = Package::nearest(call.folder, planner) else { return };
    for task in CommandLine::read(call.arguments, syntax).operands {
        let words: Vec<String> = task.split_whitespace().filter(|word| *word != "--").map(str::to_owned).collect();
        let Some((pattern, arguments)) = words.split_first() else { continue };
        for name in package.scripts.keys() {
            if !planner.spend(name.len() + pattern.len()) {
                return;
            }
            if fits(&pattern.replace(':', "/"), &name.replace(':', "/")) {
                run_with_hooks(&package, name, arguments, planner);
            }
        }
    }
}

/// `turbo run build` and `lerna run build`: the script of that name in each workspace.
pub(crate) fn run_everywhere(call: Call<'_>, planner: &mut Planner<'_>) {
    let syntax = Syntax { valued: "-F --filter --scope --concurrency --cwd", bundles: false, options_first: false };
    let line = CommandLine::read(call.arguments, syntax);
    let folder = join(call.folder, line.value("--cwd").unwrap_or("."));
    let selectors: Vec<String> = line.values("-F --filter --scope").into_iter().map(str::to_owned).collect();
    let members = Workspaces::around(&folder, planner).unwrap_or_default().members;
    let names_size = line.operands.iter().map(|name| name.len() + 1).sum();
    let is_dry_run = line.has("--dry --dry-run");
    for package in &members {
        if is_dry_run || !is_selected(package, &selectors, &folder, planner) || !planner.spend(names_size) {
            continue;
        }
        line.operands.iter().for_each(|name| run_with_hooks(package, name, &line.passed_on, planner));
    }
}
