//! The one pass over a text that finds credentials: the index proposes places, and the detectors examine them.

use crate::alphabet::{byte, rest};
use crate::search::Search;
use crate::{
    Finding, assignments, blocks, commands, formats, headers, index, japanese, phrases, private_keys, records, sql,
    unlisted, urls,
};

pub(crate) fn find(text: &[u8]) -> Vec<Finding> {
    let mut search = Search { text, ..Search::default() };
    let mut from = 0;
    while let Some(at) = index::next_candidate(text, from) {
        detect(&mut search, at);
        from = at + 1;
    }
    unlisted::find(&mut search);
    search.findings
}

fn detect(search: &mut Search, at: usize) {
    formats::detect(search, at);
    let Some(start) = rest(search.text, at).first_chunk::<3>() else { return };
    match &start.map(|b| b.to_ascii_lowercase()) {
        b"key" | b"sec" => {
            blocks::detect_kubernetes(search, at);
            records::detect_marked(search, at);
            assignments::detect(search, at);
        }
        b"nsi" => records::detect_marked(search, at),
        b"mne" | b"see" | b"phr" => phrases::detect_seed(search, at),
        b"ins" | b"cop" => sql::detect_rows(search, at),
        b"tok" | b"pas" | b"pwd" | b"_pw" | b"_sa" | b"cre" | b"aut" | b"sig" => assignments::detect(search, at),
        b"-pw" | b".pw" => assignments::detect(search, at + 1),
        b"pat" if !byte(search.text, at + 3).is_ascii_alphabetic() => assignments::detect(search, at),
        b"bun" => urls::detect_bundler(search, at),
        b"bea" => headers::detect_bearer(search, at),
        b"coo" => headers::detect_cookies(search, at),
        b"://" => urls::detect_user_info(search, at),
        b"@tc" => urls::detect_go_data_source(search, at),
        b":54" => urls::detect_pgpass(search, at),
        b":th" => urls::detect_oracle(search, at),
        [0xE3, ..] => japanese::detect(search, at),
        b"---" => private_keys::detect(search, at),
        b"ide" => sql::detect_identified(search, at),
        b"cur" | b"mys" | b"mar" | b"ssh" | b"log" | b"red" | b"mon" | b"sql" | b"pse" | b"lda" => {
            commands::detect(search, at)
        }
        _ => {}
    }
}
