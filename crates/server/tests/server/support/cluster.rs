//! A PostgreSQL cluster of the test's own, never the system's.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use hookgate_ledger::ChainId;
use nix::unistd::{User, geteuid};
use tempfile::TempDir;

use super::database::postgres;
use super::{Database, eventually};

pub struct Cluster {
    pub folder: PathBuf,
    pub port: u16,
    pub password: String,
    databases: AtomicU32,
    /// Stops and deletes the cluster when its stdin closes, as it does however this process ends.
    janitor: Child,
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

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Cluster {
    fn empty(password: String) -> Self {
        let folder = TempDir::with_prefix("hookgate-postgres-").unwrap().keep();
        chown(&folder, owner().map(|owner| owner.uid.as_raw()), None).unwrap();
        let script = r#"read -r _; kill $(cat "$2/pooler.pid"); "$1" stop -D "$2/data" -m immediate; rm -rf "$2""#;
        let mut janitor = as_owner("sh", &folder);
        janitor.args(["-c", script, "janitor"]).arg(program("pg_ctl")).arg(&folder).process_group(0);
        let janitor = janitor.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { janitor, port: free_port(), password, databases: AtomicU32::new(0), folder }
    }

    pub fn start(settings: &str) -> Self {
        let cluster = Self::empty(ChainId::random().unwrap().to_string());
        cluster.write("password", &cluster.password);
        cluster.run("initdb", "-D data -U postgres -A md5 --pwfile password -E UTF8 --no-locale --no-sync");
        cluster.configure(settings);
        cluster.listen()
    }

    /// A copy that follows this cluster by streaming replication. No commit here returns before the copy has it.
    pub fn standby(&self) -> Self {
        let standby = Self::empty(self.password.clone());
        standby.run("pg_basebackup", &format!("-D data -R --no-sync -c fast -d {}", self.url("postgres")));
        let standby = standby.listen();
        self.configure("synchronous_standby_names = '*'");
        self.run("pg_ctl", "reload -D data");
        let streaming = "SELECT COUNT(*) FROM pg_stat_replication WHERE sync_state = 'sync'";
        eventually(|| Database::Postgres(self.url("postgres")).number(streaming) == 1);
        standby
    }

    fn listen(self) -> Self {
        let (port, folder) = (self.port, self.folder.display());
        self.configure(&format!("listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = '{folder}'"));
        self.run("pg_ctl", "start -D data -l log -w -t 300");
        self
    }

    /// Adds settings, which hold from the next reload or start.
    pub fn configure(&self, settings: &str) {
        let file = self.folder.join("data/postgresql.auto.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + settings + "\n").unwrap();
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
        chown(self.folder.join(name), owner().map(|owner| owner.uid.as_raw()), None).unwrap();
    }

    /// Starts PgBouncer in front of the cluster, and returns its port.
    pub fn pool_transactions(&self, sessions: u32) -> u16 {
        let (port, own_port) = (free_port(), self.port);
        self.write("users", &format!("\"postgres\" \"{}\"\n", self.password));
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={own_port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = md5\nauth_file = users\npool_mode = transaction\n\
             default_pool_size = {sessions}\nlogfile = pooler.log\npidfile = pooler.pid\n"
        );
        self.write("pooler.ini", &settings);
        self.run("/usr/sbin/pgbouncer", "--daemon --quiet pooler.ini");
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        port
    }

    pub fn run(&self, name: &str, arguments: &str) {
        let output = as_owner(program(name), &self.folder).args(arguments.split_whitespace()).output();
        let output = output.unwrap_or_else(|_| panic!("{name} is not installed; run scripts/test"));
        assert!(output.status.success(), "{name} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn url(&self, database: &str) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{}/{database}", self.password, self.port)
    }

    pub fn database(&self) -> Database {
        let name = format!("fleet{}", self.databases.fetch_add(1, Ordering::Relaxed));
        postgres(&self.url("postgres")).batch_execute(&format!("CREATE DATABASE {name} TEMPLATE template0")).unwrap();
        Database::Postgres(self.url(&name))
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
