//! Splits SQL into statements that globs can judge.

/// Each statement in lower case with single spaces, without comments, and with every string as `''`. A query in
/// parentheses is a statement of its own and leaves `()` behind, so that its WHERE is not taken for the outer one's.
pub fn statements(sql: &str) -> Vec<String> {
    let mut found = split(&plain(sql, false));
    // Databases differ on whether a backslash escapes a quote, so both readings count.
    if sql.contains("\\'") {
        found.extend(split(&plain(sql, true)));
    }
    found
}

fn plain(sql: &str, backslash_escapes: bool) -> String {
    let mut plain = String::with_capacity(sql.len());
    let mut rest = sql;
    while let Some(c) = rest.chars().next() {
        let after = rest.get(c.len_utf8()..).unwrap_or_default();
        let past = |end: &str| after.split_once(end).map_or("", |(_, rest)| rest);
        let starts_line = plain.is_empty() || plain.ends_with(['\n', ';']);
        let (kept, next) = match c {
            '-' if after.starts_with('-') => ("\n", past("\n")),
            '#' if starts_line => ("\n", past("\n")),
            // MySQL runs what stands in `/*! */`.
            '/' if after.starts_with("*!") => (" ", after.trim_start_matches(|c: char| "*!0123456789".contains(c))),
            '/' if after.starts_with('*') => (" ", past("*/")),
            '\'' => (" '' ", past_string(after, backslash_escapes)),
            // A quoted name, or a string to MySQL: one word either way.
            '"' | '`' => {
                let (name, next) = after.split_once(c).unwrap_or(("", after));
                plain.push_str(" _");
                plain.extend(name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }));
                (" ", next)
            }
            // The client's own commands end with their line.
            '\\' | '.' if starts_line => (";", past("\n")),
            _ => (rest.get(..c.len_utf8()).unwrap_or_default(), after),
        };
        plain.push_str(kept);
        rest = next;
    }
    plain.to_lowercase()
}

fn past_string(text: &str, backslash_escapes: bool) -> &str {
    let mut chars = text.chars();
    while let Some(c) = chars.next().filter(|&c| c != '\'') {
        if c == '\\' && backslash_escapes {
            chars.next();
        }
    }
    chars.as_str()
}

fn split(plain: &str) -> Vec<String> {
    let mut found = Vec::new();
    for statement in plain.split(';') {
        let spaced = statement.replace('(', " ( ").replace(')', " ) ");
        let mut words: Vec<&str> = Vec::new();
        let mut opened = Vec::new();
        for word in spaced.split_whitespace() {
            let start = if word == ")" { opened.pop() } else { None };
            let is_query =
                |&start: &usize| matches!(words.get(start), Some(&("select" | "with" | "update" | "delete")));
            if let Some(start) = start.filter(is_query) {
                found.push(words.split_off(start).join(" "));
            }
            words.push(word);
            if word == "(" {
                opened.push(words.len());
            }
        }
        found.push(words.join(" "));
    }
    found.retain(|statement| !statement.is_empty());
    found.iter().map(|statement| statement.replace("( ", "(").replace(" )", ")")).collect()
}

#[cfg(test)]
mod tests {
    use super::statements;

    #[test]
    fn strings_and_comments_hide_no_statement() {
        assert_eq!(
            statements("# it's\nSELECT 'a;b', \"it's\"; -- it's\nDROP/**/TABLE a"),
            ["select '' , _it_s", "drop table a"]
        );
        assert_eq!(statements(r"select 'it\'s'; drop table a"), ["select '' s ''", "select ''", "drop table a"]);
    }

    #[test]
    fn a_query_in_parentheses_is_a_statement_of_its_own() {
        assert_eq!(
            statements("UPDATE a SET b = max((SELECT 1 WHERE c), 2)"),
            ["select 1 where c", "update a set b = max (() , 2)"]
        );
    }
}
