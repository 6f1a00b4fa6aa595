//! PostgreSQL as it is run in production: with a standby, and behind a pooler.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::storage::upload_through;
use crate::support::{Chain, Cluster, Database, Host, Server, eventually};

fn health(server: &Server) -> u16 {
    server.stranger().get("/healthz").status
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn two_replicas_follow_a_promoted_standby_and_lose_nothing() {
    let primary = Cluster::start("fsync = off");
    let Database::Postgres(url) = primary.database() else { panic!() };
    let standby = primary.standby();
    // The standby comes first, so it has to be passed over until it is promoted.
    let database = Database::Postgres(url.replace('@', &format!("@127.0.0.1:{},", standby.port)));
    let (mut other, mut steps) = (None, 0);
    upload_through(&database, |server| {
        let other = other.get_or_insert_with(|| Server::start(&database, &[]));
        steps += 1;
        if steps == 1 {
            primary.run("pg_ctl", "stop -D data -m immediate");
            assert_eq!([health(server), health(other)], [503, 503]);
            standby.run("pg_ctl", "promote -D data -w");
            // The old primary comes back as one that takes no writes.
            primary.write("data/standby.signal", "");
            primary.run("pg_ctl", "start -D data -l log -w");
        } else {
            assert_eq!([health(server), health(other)], [200, 200]);
            other.admin_token = server.admin_token.clone();
            std::mem::swap(server, other);
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_database_that_takes_no_writes_or_has_frozen_is_not_healthy() {
    let cluster = Cluster::start("fsync = off");
    let Database::Postgres(url) = cluster.database() else { panic!() };
    let server = Server::start(&Database::Postgres(format!("{url}?connect_timeout=2")), &[]);
    let (host, mut chain) = (Host::enroll(&server, "laptop"), Chain::new());
    // Its connections stay open, as they do when a managed database is demoted or runs out of disk.
    for (is_read_only, status) in [(true, 503), (false, 200)] {
        cluster.configure(&format!("default_transaction_read_only = {is_read_only}"));
        cluster.run("pg_ctl", "reload -D data");
        eventually(|| health(&server) == status);
    }
    assert_eq!(host.upload(&chain.records(1)).stored, 1);

    let sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'hookgate-server'";
    let rows = postgres::Client::connect(&url, postgres::NoTls).unwrap().query(sessions, &[]).unwrap();
    let lock_file = std::fs::read_to_string(cluster.folder.join("data/postmaster.pid")).unwrap();
    let postmaster = lock_file.lines().next().unwrap().parse().unwrap();
    let processes: Vec<_> = rows.iter().map(|row| row.get(0)).chain([postmaster]).map(Pid::from_raw).collect();
    let signal = |signal: Signal| processes.iter().for_each(|process| kill(*process, signal).unwrap());
    signal(Signal::SIGSTOP);
    let frozen = server.stranger().try_send("GET", "/healthz", b"");
    signal(Signal::SIGCONT);
    assert_eq!(frozen.unwrap().status, 503);
    assert_eq!(host.upload(&chain.records(1)).stored, 1);
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer; run scripts/test"]
fn nothing_is_left_in_a_session_that_pgbouncer_gives_to_others() {
    let cluster = Cluster::start("fsync = off");
    let Database::Postgres(url) = cluster.database() else { panic!() };
    let pooled = |port: u16| Database::Postgres(url.replace(&format!(":{}/", cluster.port), &format!(":{port}/")));
    // With one session, every transaction of the server's and of the test's is in the same one.
    let Database::Postgres(url) = pooled(cluster.pool_transactions(1)) else { panic!() };
    upload_through(&Database::Postgres(url.clone()), |server| {
        assert_eq!(server.list("findings", &["kind"]), json!([]))
    });
    let left = "SELECT name FROM pg_settings WHERE source = 'session' AND name IN ('jit', 'idle_in_transaction_session_timeout')
        UNION ALL SELECT name FROM pg_prepared_statements UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory'
        UNION ALL SELECT pg_listening_channels()";
    let rows = postgres::Client::connect(&url, postgres::NoTls).unwrap().query_typed(left, &[]).unwrap();
    assert_eq!(rows.iter().map(|row| row.get(0)).collect::<Vec<String>>(), [""; 0]);
}
