use hookgate_shell::Dialect;

fn check(cases: &[(&str, &str)]) {
    crate::render::check(Dialect::Bash, cases);
}

#[test]
fn lists_keep_their_operators() {
    check(&[
        ("a; b & c && d || e | f |& g\nh", "a; b &; c && d || e | f | g; h"),
        ("a &&\n\n b | # why\n c", "a && b | c"),
        ("time -p ! a | time b", "TIME NOT a | time b"),
        ("!(a)", "NOT SUB[a]"),
        ("a#b # c \\\nd", "a#b; d"),
        ("a &\\\n& i\\\nd", "a && id"),
        ("\u{feff}a ~\r\nb c\r\n", "a HOME(); b c"),
        ("", ""),
    ]);
}

#[test]
fn compound_commands_keep_their_shape() {
    check(&[
        ("if a; then b; elif c; then d; else e; fi >f", "IF[a][b]IF[c][d]ELSE[e] WRITE[f]"),
        ("if(a)then(b)fi", "IF[SUB[a]][SUB[b]]"),
        ("until a; do b; done; while c\ndo d\ndone", "UNTIL[a][b]; WHILE[c][d]"),
        ("for x in a do {b,c}; do d; done", "FOR x[a do b c][d]"),
        ("for x do a; done; select y in b; { c; }", "FOR x[‹VAR(@)›][a]; FOR y[b][c]"),
        ("for ((i=0;i<$(a);i++)); do b; done", "COUNT[i=0;i<RUN(a);i++][b]"),
        ("case $x in (a|b) c;; d) e;& *) ;; f) g\nesac", "CASE VAR(x)[a b: c][d: e ON][*: ][f: g]"),
        ("f() { a; }; function g { b; }; h ( ) (c)", "FUNCTION f GROUP[a]; FUNCTION g GROUP[b]; FUNCTION h SUB[c]"),
        (":(){ :|:& };:", "FUNCTION : GROUP[: | : &]; :"),
        ("coproc a b; coproc N { c; }", "COPROC a b; COPROC GROUP[c]"),
        ("[[ -f $(a) && ( b < c ) ]]", "TEST[-f RUN(a) && ( b < c )]"),
        ("[[ a =~ ^(b c|$(d))|e ]]", "TEST[a =~ ^(b·c|RUN(d))|e]"),
        ("((a<<(2))); ((b); c)", "MATH[a<<(2)]; SUB[SUB[b]; c]"),
        ("a if then } fi", "a if then } fi"),
    ]);
}

#[test]
fn quoting_is_resolved() {
    check(&[
        (r#"r'm' "-r"f \* * '' """#, "r‹m› ‹-r›f ‹*› * ‹› ‹›"),
        (r#"a "\$ \a \" ' $" $"b" $"#, r#"a ‹$ \a " ' $› ‹b› $"#),
        (r"$'\x72\155' $'\u00e9\'\q' $'a\0b'c", r"‹rm› ‹é'\q› ‹a›c"),
        ("a @(b|c d) !(e).f", "a @(b|c·d) !(e).f"),
    ]);
}

#[test]
fn tildes_count_only_where_bash_expands_them() {
    check(&[
        (
            r#"a ~ ~/b ~c/d ~+ "~" ~"e" f~ --g=~ of=~/h"#,
            "a HOME() HOME()/b HOME(c)/d HOME(+) ‹~› ~‹e› f~ --g=~ of=HOME()/h",
        ),
        ("P=~/a:~/b c {~,d}/e", "SET[P=HOME()/a:HOME()/b] c HOME()/e d/e"),
    ]);
}

#[test]
fn parameters_keep_their_operators() {
    check(&[
        (
            r#"a $b/c "$1$@" $10 ${d} ${#} ${#e} ${!f}"#,
            "a VAR(b)/c ‹VAR(1)›‹VAR(@)› VAR(1)0 VAR(d) VAR(#) VAR(e Length) VAR(f Indirect)",
        ),
        ("${a:-~/$(b)}", "VAR(a Default { colon: true } HOME()/RUN(b))"),
        (r#""${a%.*}""#, "‹VAR(a RemoveSuffix { longest: false } .*)›"),
        (
            "${a//b/c/d} ${e:1:2} ${f[$(g)]} ${h@Q}",
            "VAR(a Replace { all: true } b c/d) VAR(e Substring ‹1› ‹2›) VAR(f[‹RUN(g)›]) VAR(h Other @Q)",
        ),
        (r#""${a-'$(b)}'}""#, "‹VAR(a Default { colon: false } ‹'›‹RUN(b)›‹}'›)›"),
    ]);
}

#[test]
fn substitutions_nest() {
    check(&[
        (r#"a "$(b "$(c)")" <(d) >(e) $(<f)"#, "a ‹RUN(b ‹RUN(c)›)› FROM(d) TO(e) RUN( READ[f])"),
        (r"a `b \`c\``", "a RUN(b RUN(c))"),
        ("a $(case b in c) d;; esac) $(e # )\n)", "a RUN(CASE b[c: d]) RUN(e)"),
        ("a $((1+$(b))) $[2] $((c) | d) ${ e; }", "a MATH(1+RUN(b)) MATH(2) RUN(SUB[c] | d) RUN(e)"),
    ]);
}

#[test]
fn assignments_come_before_the_program() {
    check(&[
        ("A=1 B+=$(b) >f c D=2", "SET[A=1] SET[B+=RUN(b)] c D=2 WRITE[f]"),
        ("a=(b {c,d} # e\n [1]=$(f)) g[1 + 1]=h", "SET[a=ARRAY(b c d [1]=RUN(f))] SET[g[1·+·1]=h]"),
        ("declare -a a=(b $(c)); d={e,f}", "declare -a a=ARRAY(b RUN(c)); SET[d={e,f}]"),
        ("r[m] a; b[ # ]; c", "r[m] a; b[·#·]; c"),
    ]);
}

#[test]
fn redirects_name_their_files() {
    check(&[
        (
            "a <b 2>c >>d &>e 2>&1 >&f <>g >|h 3<&- <<<i",
            "a READ[b] 2WRITE[c] APPEND[d] WRITE[e] 2DUP[1] WRITE[f] OPEN[g] WRITE[h] 3DUP[-] STRING[i]",
        ),
        ("a 2 b2>c {d}>e > >(f) >{g,}", "a 2 b2 WRITE[c] 10WRITE[e] WRITE[TO(f)] WRITE[g]"),
    ]);
}

#[test]
fn heredocs_are_data_but_for_their_expansions() {
    check(&[
        ("a <<'E' | b <<-F\n$(c)\nE\n\t$(d) \\$e\n\tF\nf", "a DOC[‹$(c)\n›] | b DOC[‹RUN(d)›‹ $e\n›]; f"),
        ("a \"$(b <<'E'\n13\" )\nE\n)\"", "a ‹RUN(b DOC[‹13\" )\n›])›"),
        ("a $(b <<E\nc\nE)\nd", "a RUN(b DOC[‹c\n›]); d"),
        ("a <<E $(b\nc)\nd\nE", "a RUN(b; c) DOC[‹d\n›]"),
        ("a <<EF\nE\\\nF\nb", "a DOC[‹›]; b"),
        ("a <<$E\nb\n$E\nc", "a DOC[‹b\n›]; c"),
        ("a <<E\n E\nb", "a DOC[‹ E\nb\n›]"),
    ]);
}

#[test]
fn braces_expand_within_a_bound() {
    check(&[
        ("{a,b}{1..2} {c,{d,e}f} {08..10} {c..a..2} {,g}", "a1 a2 b1 b2 c df ef 08 09 10 c a g"),
        ("a {} {b} '{c,d}' @{1} {e}f,g}", "a {} {b} ‹{c,d}› @{1} e}f g"),
        ("a $HO{ME,}", "a VAR(HOME) VAR(HO)"),
        ("a {1..99999}$(b) c", "a SOME({1..99999}RUN(b)) c"),
    ]);
}

#[test]
fn a_syntax_error_keeps_the_lines_before_it() {
    check(&[
        ("a\nb; c 'd\ne", "a; UNKNOWN[b; c 'd\ne][b]"),
        ("a; fi", "UNKNOWN[a; fi][a]"),
        ("if a; then b", "UNKNOWN[if a; then b][]"),
        ("a (b)", "UNKNOWN[a (b)][a]"),
        ("a `b '`; c", "a RUN(UNKNOWN[b '][]); c"),
        ("a <<E\n$(b) $(c\nE\nd", "a DOC[‹RUN(b)›‹ ›‹RUN(UNKNOWN[$(c\n][])›]; d"),
    ]);
}

#[test]
fn zsh_forms_keep_their_commands() {
    check(&[
        ("for x (a b) c $x; for y in d; e", "FOR x[a b][c VAR(x)]; FOR y[d][e]"),
        ("foreach x (a b)\nc\nend; repeat 3 d", "FOR x[a b][c]; COUNT[3][d]"),
        ("if [[ a ]] { b } else { c }", "IF[TEST[a]][b]ELSE[c]"),
        ("{ a } always { b }; () { c } $(d)", "GROUP[a; b]; GROUP[TEST[RUN(d)]; GROUP[c]]"),
        ("a **/*.b(N) ~/*(.) c.(d|e) *(e:'f g':)", "a **/*.b HOME()/* c.@(d|e) *BLOCK(f g)"),
        ("a =(b) ${(f)\"$(c)\"} ${=d} >! e &!", "a FROM(b) VAR( Other f ‹RUN(c)›) VAR(d) WRITE[e] &"),
        ("=rm a", "rm a"),
        ("[[ a = (b|$(c)) ]]", "TEST[a = ( b | RUN(c) )]"),
    ]);
}
