use hookgate_shell::Dialect;

fn check(cases: &[(&str, &str)]) {
    crate::render::check(Dialect::Cmd, cases);
}

#[test]
fn lists_keep_their_operators() {
    check(&[
        ("@a b & c && d || e | f\r\nrem g & h\n:: i\ncall j", "a b; c && d || e | f; j"),
        ("(a\nb) >f & echo (c) & d", "GROUP[a; b] WRITE[f]; echo (c); d"),
        (">f a b>>g 2>nul <h 2>&1", "a b WRITE[f] APPEND[g] 2WRITE[/dev/null] READ[h] 2DUP[1]"),
    ]);
}

#[test]
fn quoting_is_resolved() {
    check(&[
        ("g^it \"a & ^b\" c^&d 'e f' \"\" g^\nh \"i\nj", "git a·&·^b c&d 'e f' ‹› gh i; j"),
        (r#";R^D/s/q"C:\a b",c & cd.. & echo. & type.exe"#, r"rd /s /q C:\a·b c; cd ..; echo .; type.exe"),
    ]);
}

#[test]
fn variables_have_one_spelling() {
    check(&[
        (
            r#"a %UserProfile%\b "!c!" %cd% %d:~1% 5% %~dp0"#,
            r"a ‹VAR(USERPROFILE)›\b ‹VAR(C)› ‹VAR(PWD)› SOME(‹VAR(D)›) 5% SOME(‹VAR(0)›)",
        ),
        (r#"set a=b c && set "d=%e%&" & set /p f=g & set h"#, "SET[A=b·c] && SET[D=‹VAR(E)›&]; SET[F=SOME(g)]; set h"),
    ]);
}

#[test]
fn control_flow_keeps_its_shape() {
    check(&[
        (
            "if not exist a b & c\nif /i \"%d%\"==\"e\" (f) else (g)",
            "IF[TEST[a]][b; c]; IF[TEST[‹VAR(D)› e]][f]ELSE[GROUP[g]]",
        ),
        ("for /d %%i in (a, *.b) do c \"%%i\" %%~nxi", "FOR %i[a *.b][c ‹VAR(%i)› SOME(‹VAR(%i)›)]"),
        ("for /f \"tokens=*\" %i in ('a ^| b') do c %i", "FOR %i[RUN(a | b)][c ‹VAR(%i)›]"),
        ("for /f %i in (a) do b", "FOR %i[RUN( READ[a])][b]"),
    ]);
}

#[test]
fn what_cannot_be_read_is_explicit() {
    check(&[("a\nb & (c", "a; UNKNOWN[b & (c][b]"), ("a |", "UNKNOWN[a |][]"), ("for %i a", "UNKNOWN[for %i a][]")]);
}
