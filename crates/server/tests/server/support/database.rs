//! Scratch databases. PostgreSQL is a cluster of the test's own, never the system's.

use std::ffi::OsString;
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hookgate_ledger::ChainId;
use nix::unistd::{User, geteuid};
use tempfile::TempDir;

pub enum Database {
    Sqlite(TempDir),
    Postgres(String),
}

pub struct Cluster {
    folder: PathBuf,
    port: u16,
    password: String,
    databases: AtomicU32,
    /// Stops and deletes the cluster when its stdin closes, as it does however this process ends.
    janitor: Child,
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub fn postgres() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start("fsync = off\nmax_connections = 400"));
        SHARED.database()
    }

    pub fn arguments(&self) -> [OsString; 2] {
        match self {
            Self::Sqlite(folder) => ["--data".into(), folder.path().into()],
            Self::Postgres(url) => ["--database-url".into(), url.into()],
        }
    }

    /// Runs SQL behind the server's back.
    pub fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(folder) => sqlite(folder).execute_batch(sql).unwrap(),
            Self::Postgres(url) => postgres(url).batch_execute(sql).unwrap(),
        }
    }

    pub fn number(&self, sql: &str) -> i64 {
        match self {
            Self::Sqlite(folder) => sqlite(folder).query_row(sql, [], |row| row.get(0)).unwrap(),
            Self::Postgres(url) => postgres(url).query_one(sql, &[]).unwrap().get(0),
        }
    }
}

fn sqlite(folder: &TempDir) -> rusqlite::Connection {
    rusqlite::Connection::open(folder.path().join("hookgate.db")).unwrap()
}

fn postgres(url: &str) -> postgres::Client {
    postgres::Client::connect(url, postgres::NoTls).unwrap()
}

/// PostgreSQL refuses to run as root.
fn owner() -> Option<User> {
    geteuid().is_root().then(|| User::from_name("postgres").unwrap().expect("no postgres account; run scripts/test"))
}

/// Debian keeps these programs off the `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    versions
        .map(|version| version.path().join("bin").join(name))
        .filter(|path| path.exists())
        .max()
        .unwrap_or(name.into())
}

fn as_owner(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).stdout(Stdio::null());
    if let Some(owner) = owner() {
        command.uid(owner.uid.as_raw()).gid(owner.gid.as_raw());
    }
    command
}

/// Has `openssl` write `cert.pem` and `key.pem` for 127.0.0.1 in its current folder.
pub fn make_certificate(mut openssl: Command) {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 2 \
        -subj /CN=fleet -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(openssl.args(request.split_whitespace()).output().expect("no OpenSSL; run scripts/test").status.success());
}

impl Cluster {
    pub fn start(settings: &str) -> Self {
        let folder = TempDir::with_prefix("hookgate-postgres-").unwrap().keep();
        chown(&folder, owner().map(|owner| owner.uid.as_raw()), None).unwrap();
        let script = r#"read -r _; "$1" stop -D "$2/data" -m immediate; rm -rf "$2""#;
        let mut janitor = as_owner("sh", &folder);
        janitor.args(["-c", script, "janitor"]).arg(program("pg_ctl")).arg(&folder).process_group(0);
        let cluster = Self {
            janitor: janitor.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(),
            port: TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
            password: ChainId::random().unwrap().to_string(),
            databases: AtomicU32::new(0),
            folder,
        };
        fs::write(cluster.folder.join("password"), &cluster.password).unwrap();
        chown(cluster.folder.join("password"), owner().map(|owner| owner.uid.as_raw()), None).unwrap();
        cluster.run("initdb", "-D data -U postgres -A md5 --pwfile password -E UTF8 --no-locale --no-sync");
        let own = format!("listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = ''", cluster.port);
        fs::write(cluster.folder.join("data/postgresql.auto.conf"), format!("{own}\n{settings}\n")).unwrap();
        cluster.run("pg_ctl", "start -D data -l log -w -t 300");
        cluster
    }

    /// Turns on TLS under a self-signed certificate for 127.0.0.1, and returns the certificate's file.
    pub fn offer_tls(&self) -> PathBuf {
        make_certificate(as_owner("openssl", &self.folder));
        let [cert, key] = ["cert.pem", "key.pem"].map(|name| self.folder.join(name));
        let settings = format!("ssl = on\nssl_cert_file = '{}'\nssl_key_file = '{}'\n", cert.display(), key.display());
        let file = self.folder.join("data/postgresql.auto.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + &settings).unwrap();
        self.crash_and_restart();
        cert
    }

    fn run(&self, name: &str, arguments: &str) {
        let status = as_owner(program(name), &self.folder).args(arguments.split(' ')).status();
        assert!(status.expect("PostgreSQL is not installed; run scripts/test").success(), "{name} {arguments}");
    }

    pub fn database(&self) -> Database {
        let url = |name: &str| format!("postgres://postgres:{}@127.0.0.1:{}/{name}", self.password, self.port);
        let name = format!("fleet{}", self.databases.fetch_add(1, Ordering::Relaxed));
        postgres(&url("postgres")).batch_execute(&format!("CREATE DATABASE {name} TEMPLATE template0")).unwrap();
        Database::Postgres(url(&name))
    }

    /// Ends PostgreSQL with no checkpoint, as a crash would, and waits for it to recover.
    pub fn crash_and_restart(&self) {
        self.run("pg_ctl", "restart -D data -l log -m immediate -w -t 600");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes its stdin.
        let _ = self.janitor.wait();
    }
}
