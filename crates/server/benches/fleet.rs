//! A fleet on loopback: ingestion, memory, the console's pages, and crashes in mid-upload.
//!
//! `cargo bench -p hookgate-server --bench fleet -- [sqlite] [postgres] [RECORDS]`. Five million records take about
//! 6 GB in the temp folder.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic, reason = "a benchmark")]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/server/support/mod.rs"]
mod support;

use std::ops::Range;
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use hookgate_fleet::SecretKey;
use hookgate_ledger::{ChainId, Digest, Entry, RecordId};
use hookgate_model::Verdict;
use serde_json::json;
use support::{Caller, Chain, Cluster, Database, Host, Server, bundle, decision, event, eventually, tool_result};

const MAX_HOSTS: usize = 10_000;
/// A short run has fewer hosts, so that its uploads are of the same size.
const RECORDS_PER_HOST: usize = 500;
const BATCH: usize = 250;
const SENDERS: usize = 6;
/// Of the hosts, those that upload again while things crash.
const MAX_CRASH_HOSTS: usize = 1200;
const MICROS_PER_TICK: f64 = 10_000.0;
const PAGES: [&str; 27] = [
    "/",
    "/?days=90",
    "/hosts",
    "/hosts?attention=true",
    "/hosts?name=host-17",
    "/hosts/17",
    "/decisions",
    "/decisions?verdict=deny",
    "/decisions?host=17",
    "/decisions?user=user17&verdict=deny",
    "/decisions?text=nowhere",
    "/decisions?rule=unused&verdict=deny",
    "/decisions/1001",
    "/decisions?user=user17&rule=git.*&since=yesterday",
    "/decisions?session=nowhere",
    "/people",
    "/people?name=user17",
    "/people/17",
    "/sessions",
    "/sessions?user=user17",
    "/sessions/17",
    "/ungoverned",
    "/findings",
    "/map",
    "/usage",
    "/policy",
    "/admin",
];

struct Simulated {
    host: Host,
    chain: Chain,
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let records = arguments.iter().find_map(|word| word.parse().ok()).unwrap_or(5_000_000usize);
    let skips = |name: &str, other: &str| {
        !arguments.iter().any(|word| word == name) && arguments.iter().any(|word| word == other)
    };
    if !skips("sqlite", "postgres") {
        println!("SQLite");
        run(&Database::sqlite(), None, records);
    }
    if !skips("postgres", "sqlite") {
        println!("PostgreSQL");
        let cluster = Cluster::start("shared_buffers = 1GB\nmax_wal_size = 4GB");
        run(&cluster.database(), Some(&cluster), records);
    }
}

fn run(database: &Database, cluster: Option<&Cluster>, records: usize) {
    let hosts = (records / RECORDS_PER_HOST).clamp(20, MAX_HOSTS);
    let crash_hosts = MAX_CRASH_HOSTS.min(hosts);
    let mut server = start(database);
    server.publish(&bundle(&SecretKey::generate().unwrap(), 1, "include = [\"standard\"]"), "default").ok();
    let enroller = server.bearing(&server.issue(&json!({ "role": "enroll", "name": "fleet", "uses": hosts })));
    let enroll =
        |number| Simulated { host: Host::enroll_by(&enroller, &format!("host-{number}")), chain: Chain::new() };
    let mut fleet: Vec<_> = (1..=hosts).map(enroll).collect();

    let ticks_before = processor_ticks(&server);
    let (each, url, started) = (records.div_ceil(hosts), RwLock::new(server.url.clone()), Instant::now());
    for sent in (0..each).step_by(BATCH) {
        in_parallel(&mut fleet, |simulated| simulated.upload(&url, BATCH.min(each - sent)));
    }
    let (stored, took) = (each * hosts, started.elapsed().as_secs_f64());
    println!("  {stored} records from {hosts} hosts in {took:.0} s: {:.0} a second", stored as f64 / took);
    let spent = processor_ticks(&server).into_iter().zip(ticks_before);
    for (part, (after, before)) in
        ["the server", "the senders", "the whole machine", "waiting for the disk"].iter().zip(spent)
    {
        println!("  processor time, {part}: {:.1} µs a record", (after - before) * MICROS_PER_TICK / stored as f64);
    }

    let started = Instant::now();
    in_parallel(&mut fleet, Simulated::send_telemetry_and_sync);
    println!(
        "  a telemetry export and a sync from each host: {:.0} hosts a second",
        hosts as f64 / started.elapsed().as_secs_f64()
    );
    time_pages(&server);
    println!(
        "  the server's peak memory: {}",
        server.peak_megabytes().map_or("unknown".into(), |peak| format!("{peak} MB"))
    );
    if let Database::Sqlite(folder) = database {
        println!("  bytes a record: {}", folder.path().join("hookgate.db").metadata().unwrap().len() / stored as u64);
    } else {
        println!(
            "  bytes a record: {}",
            database.number("SELECT pg_database_size(current_database())") / stored as i64
        );
    }

    let (last_id, done) = (database.number("SELECT MAX(id) FROM records"), AtomicUsize::new(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            in_parallel(&mut fleet[..crash_hosts], |simulated| {
                simulated.upload(&url, BATCH);
                done.fetch_add(1, Ordering::Relaxed);
            });
        });
        for quarter in 1..=3 {
            while done.load(Ordering::Relaxed) < crash_hosts * quarter / 4 {
                thread::sleep(Duration::from_millis(1));
            }
            match cluster {
                Some(cluster) if quarter == 2 => {
                    // Uploads in flight fail; their retries wait here, since recovery can take minutes.
                    let _retries = url.write().unwrap();
                    cluster.crash_and_restart();
                }
                _ => {
                    server.process.kill().unwrap();
                    server = start(database);
                    url.write().unwrap().clone_from(&server.url);
                }
            }
        }
    });
    let since = format!("FROM records WHERE id > {last_id}");
    let distinct = database.number(&format!("SELECT COUNT(*) FROM (SELECT DISTINCT chain_id, seq {since}) places"));
    let (lost, repeated) =
        ((crash_hosts * BATCH) as i64 - distinct, database.number(&format!("SELECT COUNT(*) {since}")) - distinct);
    let crashes =
        if cluster.is_some() { "2 kills of the server and a crash of the database" } else { "3 kills of the server" };
    let findings = database.number("SELECT COUNT(*) FROM findings");
    println!("  {distinct} more records through {crashes}: {lost} lost, {repeated} repeated, {findings} findings");
}

/// With its request log on, as it is by default.
fn start(database: &Database) -> Server {
    let mut command = Server::command();
    command.env_remove("HOOKGATE_LOG_LEVEL").stderr(tempfile::tempfile().unwrap());
    Server::start_as(command, database, &["--rate-limit", "1000000"])
}

/// What Linux has counted for the server, for this process, for all processes, and as idle while waiting for a disk.
fn processor_ticks(server: &Server) -> [f64; 4] {
    let sum = |file: &str, columns: &[usize]| {
        let text = fs::read_to_string(file).unwrap_or_default();
        let fields: Vec<_> = text.split_whitespace().collect();
        columns.iter().filter_map(|column| fields.get(*column)?.parse::<f64>().ok()).sum()
    };
    let [server, senders] =
        [server.process.id(), std::process::id()].map(|id| sum(&format!("/proc/{id}/stat"), &[13, 14]));
    [server, senders, sum("/proc/stat", &[1, 2, 3, 6, 7]), sum("/proc/stat", &[5])]
}

fn in_parallel(fleet: &mut [Simulated], work: impl Fn(&mut Simulated) + Sync) {
    thread::scope(|scope| {
        for share in fleet.chunks_mut(fleet.len().div_ceil(SENDERS)) {
            scope.spawn(|| share.iter_mut().for_each(&work));
        }
    });
}

fn time_pages(server: &Server) {
    let session = server.signed_in(&server.admin_token);
    println!("  pages, in ms (first, then the median of 5 more):");
    for page in PAGES {
        let time = |_| {
            let started = Instant::now();
            session.get(page).ok();
            started.elapsed().as_millis()
        };
        let mut times: Vec<_> = (0..6).map(time).collect();
        times[1..].sort_unstable();
        println!("    {:>5} {:>5}  {page}", times[0], times[3]);
    }
}

impl Simulated {
    /// As scattered as the client's own ids.
    fn call_id(&self, number: u64) -> String {
        let digest = Digest::of(&[self.host.id.to_le_bytes(), number.to_le_bytes()].concat());
        format!("toolu_{digest:.24}")
    }

    fn session(&self) -> String {
        self.chain.head.chain.to_string()
    }

    /// Envelopes of calls, two records for each, of which one call in fifty is denied. Tried until acknowledged.
    fn upload(&mut self, url: &RwLock<String>, count: usize) {
        let (mut body, seqs): (_, Range<u64>) =
            (String::new(), self.chain.head.seq..self.chain.head.seq + count as u64);
        let mut entry = Entry {
            session_id: Some(self.session()),
            prompt_id: Some(ChainId::random().unwrap().to_string()),
            policy_hash: Some(Digest::of(&RecordId::random().0).to_string()),
            layer: Some("managed".into()),
            ..decision("", Verdict::Allow)
        };
        for seq in seqs {
            let Entry { verdict, enforced, rules, .. } =
                decision("", if seq % 100 == 98 { Verdict::Deny } else { Verdict::Allow });
            let (tool_use_id, event) =
                (Some(self.call_id(seq / 2)), ["PreToolUse", "PostToolUse"][seq as usize % 2].into());
            entry = Entry { verdict, enforced, rules, tool_use_id, event, ..entry };
            body += &self.chain.record(&entry);
            body.push('\n');
        }
        let path = format!("/host/v1/records?account=user{}", self.host.id);
        eventually(|| {
            let sender: &mut Caller = &mut self.host.sync;
            sender.url.clone_from(&url.read().unwrap());
            sender.try_send("POST", &path, body.as_bytes()).is_ok_and(|reply| reply.status == 200)
        });
    }

    /// Ten governed calls and a request; one host in ten also ran a call with no decision.
    fn send_telemetry_and_sync(&mut self) {
        let ran = |number| {
            event("tool_result", &json!({ "session.id": self.session(), "tool_use_id": self.call_id(number) }))
        };
        let mut events: Vec<_> = (0..10).map(ran).collect();
        events.push(event("api_request", &json!({ "model": "opus", "input_tokens": 9000, "cost_usd": 0.04 })));
        events.extend((self.host.id % 10 == 0).then(|| tool_result("toolu_unknown")));
        self.host.send_logs(&events);
        self.host.report(&self.host.clean_report());
    }
}
