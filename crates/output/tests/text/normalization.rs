use hookgate_output::{Tidied, TidyOptions, tidy};

use crate::{NORMALIZE, shown};

#[track_caller]
fn becomes(pairs: &[(&str, &str)]) {
    for (text, expected) in pairs {
        assert_eq!(shown(text, NORMALIZE), *expected);
    }
}

#[track_caller]
fn stays(texts: &[&str]) {
    for text in texts {
        assert_eq!(tidy(text, &NORMALIZE), Tidied::default(), "{text}");
    }
}

#[test]
fn timestamps_become_a_placeholder() {
    for time in [
        "2026-01-02T03:04:05Z",
        "2026-01-02T03:04:05.123456789+09:00",
        "2026-01-02 03:04:05,123",
        "2026-01-02 03:04:05.5 +0000 UTC",
        "2026/01/02 03:04:05",
        "02/Jan/2026:03:04:05 +0000",
        "Jan  2 03:04:05",
        "Fri Jan  2 03:04:05 UTC 2026",
        "Fri, 02 Jan 2026 03:04:05 GMT",
    ] {
        becomes(&[
            (&format!("{time} INFO up until {time}\n"), &format!("<TIMESTAMP> INFO up until {time}\n")),
            (&format!("[{time}] ready"), "[<TIMESTAMP>] ready"),
            (&format!("api-1  | INFO {time} ready"), "api-1  | INFO <TIMESTAMP> ready"),
        ]);
    }
    becomes(&[
        ("[03:04:05 PM] ready", "[<TIMESTAMP>] ready"),
        ("time=\"2026-01-02T03:04:05Z\" level=info up", "time=\"<TIMESTAMP>\" level=info up"),
        ("Jan  2 03:04:05 box api[41]: ready", "<TIMESTAMP> box api[41]: ready"),
        ("::1 - - [02/Jan/2026:03:04:05 +0000] \"GET /\" 200", "::1 - - [<TIMESTAMP>] \"GET /\" 200"),
    ]);
}

#[test]
fn the_time_of_a_failure_stays() {
    for line in [
        "ERROR no disk",
        "ImportError while loading the shop",
        "box kernel: api[41]: segfault at 0 ip 00007f",
        "box systemd[1]: api.service: Main process exited, status=9/KILL",
        "INFO worker got SIGTERM",
        "INFO GET /pay 503 2ms",
        "INFO container api is unhealthy",
    ] {
        let failure = format!("2026-01-02T03:04:05.1Z {line}\n2026-01-02T03:04:06.1Z INFO back\n");
        becomes(&[(&format!("03:04:04 INFO up\n{failure}"), &format!("<TIMESTAMP> INFO up\n{failure}"))]);
    }
    let journal = TidyOptions { command: Some("sudo journalctl -u api | tail"), ..NORMALIZE };
    assert_eq!(tidy("Jan  2 03:04:05 box api[41]: ready\n", &journal), Tidied::default());
}

#[test]
fn times_that_are_values_stay() {
    stays(&[
        "expected 2026-01-02T03:04:05Z but got 2026-01-02T04:04:05Z",
        "AssertionError: dates differ\n  2026-01-02T03:04:05Z\n\n  versus 2026-01-02T04:04:05Z\n",
        "2026-01-02T03:04:05Z\n",
        "*  expire date: Mar  1 12:00:00 2027 GMT",
        "notAfter=2027-03-01T12:00:00Z",
        "INFO the certificate is valid until 2027-03-01 12:00:00",
        "backup-a 2026-03-01T02:00:00Z",
        "2026-03-01T02:00:00Z backup-a ready",
        "2026-03-01 02:00:00       1234 backup.tar",
        "2026-03-01 02:00:00.123 backup.tar",
        "2026-03-01 02:00:00.123\tpaid\t12",
        "2026-03-01 02:00:00.123 | paid | 12",
        "paid | 2026-03-01 02:00:00.123 | 12",
        "{\"due\": \"2026-01-02T03:04:05Z\"}",
        "logs/2026-01-02T03:04:05.log and 2026-01-02T03:04:05.log",
        "7,2026-01-02 03:04:05,paid",
        "2026-01-02 03:04:05,paid",
        "released 2026-01-02, took 00:01:02, on 00:11:22:33:44:55",
        "00:11:22:33:44:55 is up",
        " 12 | due = 2026-01-02T03:04:05Z",
    ]);
    let date = TidyOptions { command: Some("date; ls -l --full-time"), ..NORMALIZE };
    assert_eq!(tidy("a 2026-01-02 03:04:05 b\n", &date), Tidied::default());
}

#[test]
fn generated_temporary_folders_get_stable_placeholders() {
    becomes(&[
        ("using /tmp/tmpa1b2c3d4/a, /tmp/tmp.Xy3kLm9QzA and /tmp/tmpa1b2c3d4.", "using <TMP>/a, <TMP2> and <TMP>."),
        ("in /tmp/pytest-of-dev/pytest-12/test_a0/db", "in <TMP>/test_a0/db"),
        ("WORK is /var/tmp/go-build123456/b001", "WORK is <TMP>/b001"),
        ("in /private/var/folders/zz/a_b1/T/pip-install-k2j4h5g6/x", "in <TMP>/x"),
        ("in C:\\Users\\dev\\AppData\\Local\\Temp\\.tmpAbC123\\x", "in <TMP>\\x"),
        ("in \x1b[1m/tmp/.tmpAbC123\x1b[0m", "in <TMP>"),
    ]);
}

#[test]
fn paths_that_the_model_may_need_stay() {
    stays(&[
        "/tmp/tmp.Xy3kLm9QzA\n",
        "Report written to /tmp/tmpa1b2c3d4/index.html",
        "using /tmp/tmpa1b2c3d4\n/tmp/tmpa1b2c3d4/a.py:3: bad indent\n",
        "error: cannot open /tmp/tmpa1b2c3d4/a",
        "The full trace is in:\n  -> /tmp/tmpa1b2c3d4/trace",
        "using /tmp/build/a, /tmp/release-2024 and /home/dev/tmp/tmpa1b2c3d4",
    ]);
    let text = "building /tmp/tmpa1b2c3d4/app";
    for options in [
        TidyOptions { cwd: Some("/tmp/tmpa1b2c3d4/app"), ..NORMALIZE },
        TidyOptions { command: Some("make -C /tmp/tmpa1b2c3d4"), ..NORMALIZE },
    ] {
        assert_eq!(tidy(text, &options), Tidied::default());
    }
}

#[test]
fn a_folder_in_a_stack_frame_stays_and_the_rest_is_normalized() {
    for frame in
        ["at /tmp/tmpab12cd34/x", "at run (/tmp/tmpab12cd34/x)", "File \"/tmp/tmpab12cd34/x\"", "3: /tmp/tmpab12cd34/x"]
    {
        let text = format!("03:04:05 in /tmp/.tmpAbC123\n  {frame}\n");
        becomes(&[(&text, &format!("<TIMESTAMP> in <TMP>\n  {frame}\n"))]);
    }
}

#[test]
fn a_folder_that_only_the_guard_wants_costs_nothing_else() {
    let start = "a.py::test_open[/tmp/tmpab12cd34/x] opening it\n";
    becomes(&[(&format!("\x1b[1m03:04:05 INFO up\n{start}"), &format!("<TIMESTAMP> INFO up\n{start}"))]);
    let frame = "@shop/web:test:     at run (/tmp/tmpab12cd34/x)\n";
    becomes(&[(&format!("03:04:05 in /tmp/.tmpAbC123\n{frame}"), &format!("<TIMESTAMP> in <TMP>\n{frame}"))]);
}

#[test]
fn a_stack_frame_that_is_drawn_over_is_no_meter() {
    becomes(&[("  at run (api/1/2)\r50%\rdone\n", "  at run (api/1/2)\ndone\n")]);
}

#[test]
fn a_byte_order_mark_after_a_colour_does_not_undo_the_rest() {
    becomes(&[("error\n\x1b[32m\u{feff}no disk\n", "error\n\u{feff}no disk\n")]);
}

#[test]
fn control_characters_go_and_words_stay() {
    becomes(&[
        ("\x1b[1;31mFA\x1b[0mIL\x1b[K\x07\r\n", "FAIL\n"),
        ("\x1b]0;title\x07a \x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\\n", "a link\n"),
        ("\x1b]never closed: error\nnext\n", "]never closed: error\nnext\n"),
        ("⠋ Resolving\r⠙ Resolving\r\x1b[2Kdone\n", "done\n"),
        ("⠙\x1b[1G\x1b[0Kadded 3 packages\n", "added 3 packages\n"),
        ("wait |\x08/\x08-\x08done\n", "wait done\n"),
        ("error\x08\x08\x08\x08\x08 \n", "error \n"),
        ("10%\r50%\r100%\n", "100%\n"),
        ("10%\rerror: no disk\r50%\rFAIL 3/4\rall good\n", "error: no disk\nFAIL 3/4\nall good\n"),
        ("one\rtwo\r\x1b[K\nthree\r", "one\ntwo\nthree"),
        ("a\0b\tc", "a b\tc"),
    ]);
    stays(&["⣿⣿⣄ chart\n", "Exit code 1\n\n\ttabs and 日本語\n"]);
}

#[test]
fn each_recogniser_reports_its_count() {
    let tidied = tidy("1%\r2%\r\x1b[1m03:04:05 in /tmp/.tmpAbC123\n03:04:06 up\n", &NORMALIZE);
    let counts: Vec<_> = tidied.changes.iter().map(|change| (change.rule, change.count)).collect();
    assert_eq!(counts, [("control", 1), ("spinner", 2), ("timestamp", 2), ("temp-path", 1)]);
}
