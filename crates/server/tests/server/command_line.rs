//! The server's own commands, as a person meets them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tempfile::TempDir;

use crate::machine::{stderr, succeeded};
use crate::support::{Database, Server};

fn help(command: &[&str], no_color: &str) -> String {
    let mut server = Server::command();
    succeeded(server.args(command).arg("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap())
}

#[test]
fn every_command_has_help_with_an_example_and_respects_no_color() {
    let top = help(&[], "1");
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(names.contains(&"serve"));
    for command in names.chunks(1).chain([&[][..]]) {
        let (plain, coloured) = (help(command, "1"), help(command, ""));
        assert!(plain.contains("\nExample") && !plain.contains('\x1b') && coloured.contains('\x1b'), "{command:?}");
    }
}

#[test]
fn a_closed_pipe_stops_neither_the_help_nor_the_server() {
    let closed = || std::io::pipe().unwrap().1;
    assert!(Server::command().arg("--help").stdout(closed()).status().unwrap().success());

    let (database, mut command) = (Database::sqlite(), Server::command());
    // With its stdout closed, the advisory on --keep-content is the only sign that the server went on.
    command.args(["serve", "--listen", "127.0.0.1:0", "--keep-content", "1d"]).args(database.arguments());
    let mut server = command.stdout(closed()).stderr(Stdio::piped()).spawn().unwrap();
    let said: Vec<_> = BufReader::new(server.stderr.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(
        said[0].contains("`hookgate-server admin-token` makes another") && said[1].contains("advisory"),
        "{said:?}"
    );
}

#[test]
fn a_mistyped_folder_gets_no_token() {
    let folder = TempDir::new().unwrap();
    let mut command = Server::command();
    let output =
        command.current_dir(folder.path()).args(["admin-token", "--name", "a", "--data", "typo"]).output().unwrap();
    assert_eq!(stderr(&output).trim(), "error: there is no folder typo; give the --data of `serve`");
    assert!(!output.status.success() && !folder.path().join("typo").exists());
}
