//! A sync's round of the machine's ledgers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookgate_fleet::wire::{AccountHead, CheckedLedger, State, Unread};
use hookgate_ledger::{ChainId, Damage, Recheck};
use hookgate_platform::OwnedLedger;

use super::client::Client;
use super::membership::FleetDir;
use super::reader::Uploaded;
use super::sync::SyncReport;
use super::upload;

/// The file that says what each ledger held at the last sync. It is here since no user can write here.
const RECHECKS: &str = "ledgers.json";
/// The bytes of edited lines that one report quotes, which keeps it within the server's limit.
const MAX_QUOTED_BYTES: usize = 1 << 20;

/// By state folder.
type Rechecks = BTreeMap<String, BTreeMap<ChainId, Recheck>>;

/// `state_dirs` are ledgers besides those in the usual places below `root`.
pub fn upload_all(
    dir: &FleetDir,
    (root, state_dirs): (&Path, &[PathBuf]),
    client: &Client,
    state: &State,
    synced: &mut SyncReport,
) -> anyhow::Result<()> {
    let mut ledgers = OwnedLedger::find_all(root);
    for folder in state_dirs {
        match OwnedLedger::at(folder) {
            Ok(ledger) => ledgers.push(ledger),
            Err(error) => {
                synced.report.unread.push(Unread { account: folder.display().to_string(), problem: error.to_string() })
            }
        }
    }
    // If the file is damaged, every segment is read again.
    let before: Rechecks = dir.read(RECHECKS)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut after = Rechecks::new();
    for ledger in ledgers {
        let folder = ledger.state_dir.display().to_string();
        let known = after.entry(folder.clone()).or_insert(before.get(&folder).cloned().unwrap_or_default());
        if let Err(error) = upload_one(client, state, &ledger, known, synced) {
            synced.report.unread.push(Unread { account: ledger.account, problem: format!("{error:#}") });
        }
    }
    limit_quotes(&mut synced.report.checked);
    if after == before { Ok(()) } else { dir.write(RECHECKS, &serde_json::to_string(&after)?) }
}

fn upload_one(
    client: &Client,
    state: &State,
    ledger: &OwnedLedger,
    known: &mut BTreeMap<ChainId, Recheck>,
    synced: &mut SyncReport,
) -> anyhow::Result<()> {
    let (account, with_content) = (ledger.account.clone(), synced.uploads_content);
    let uploaded = upload::upload(client, state, ledger, with_content, known.clone(), &mut synced.uploaded)?;
    let Some(Uploaded { head, mut damage, recheck }) = uploaded else { return Ok(()) };
    *known = BTreeMap::from([(head.chain, recheck)]);
    if !with_content {
        damage.iter_mut().for_each(Damage::withhold_content);
    }
    let wanted = state.without_content.iter().find(|part| part.account == account && part.chain == head.chain);
    let sent = wanted.filter(|_| with_content).map_or(Ok(()), |wanted| upload::send_content(client, ledger, wanted));
    synced.report.heads.push(AccountHead { account: account.clone(), head });
    let content_sent = with_content && sent.is_ok();
    synced.report.checked.push(CheckedLedger { account, chain: head.chain, damage, content_sent });
    sent
}

fn limit_quotes(checked: &mut [CheckedLedger]) {
    let mut quoted = 0;
    for damage in checked.iter_mut().flat_map(|ledger| &mut ledger.damage) {
        if let Damage::Edited { line, .. } = damage {
            quoted += line.as_ref().map_or(0, String::len);
            line.take_if(|_| quoted > MAX_QUOTED_BYTES);
        }
    }
}
