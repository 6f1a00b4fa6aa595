//! Splits SQL into statements that globs can judge.

/// Each statement in lower case with single spaces, without comments, and with every string as `''`.
pub fn statements(sql: &str) -> Vec<String> {
    let mut plain = String::with_capacity(sql.len());
    let mut rest = sql;
    while let Some(c) = rest.chars().next() {
        let after = rest.get(c.len_utf8()..).unwrap_or_default();
        let past = |end: &str| after.split_once(end).map_or("", |(_, rest)| rest);
        let (kept, next) = match c {
            '-' if after.starts_with('-') => (" ", past("\n")),
            // MySQL runs what stands in `/*! */`.
            '/' if after.starts_with("*!") => (" ", after.trim_start_matches(|c: char| "*!0123456789".contains(c))),
            '/' if after.starts_with('*') => (" ", past("*/")),
            '\'' => (" '' ", past("'")),
            '"' | '`' => (" ", after),
            '(' => (" (", after),
            ')' => (") ", after),
            // The client's own commands end with their line.
            '\\' | '.' if plain.is_empty() || plain.ends_with(['\n', ';']) => (";", past("\n")),
            _ => (rest.get(..c.len_utf8()).unwrap_or_default(), after),
        };
        plain.push_str(kept);
        rest = next;
    }
    let tidy = |statement: &str| statement.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    plain.split(';').map(tidy).filter(|statement| !statement.is_empty()).collect()
}
