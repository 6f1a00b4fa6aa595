//! `--database-url` and libpq's variables and files. `psql` is given the same, and must agree.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::machine::stderr;
use crate::support::{Cluster, Database, Server};

/// Opens a cluster's database, from a home folder of its own.
struct Opener<'a> {
    cluster: &'a Cluster,
    home: TempDir,
}

impl<'a> Opener<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        Self { cluster, home: TempDir::new().unwrap() }
    }

    fn fill(&self, text: &str) -> String {
        let Cluster { folder, port, password, .. } = self.cluster;
        let text = text.replace("{url}", &self.cluster.url("postgres")).replace("{password}", password);
        text.replace("{port}", &port.to_string()).replace("{folder}", folder.to_str().unwrap())
    }

    fn write(&self, name: &str, text: &str, mode: u32) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, self.fill(text)).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    fn run(&self, mut command: Command, target: &str, variables: &str) -> Output {
        let variables = self.fill(variables);
        command.env_clear().env("HOME", self.home.path()).current_dir(self.home.path()).arg(self.fill(target));
        command.envs(variables.split_whitespace().map(|pair| pair.split_once('=').unwrap())).output().unwrap()
    }

    fn server(&self, target: &str, variables: &str) -> Output {
        let mut command = Server::command();
        command.args(["admin-token", "--name", "test", "--database-url"]);
        self.run(command, target, variables)
    }

    #[track_caller]
    fn agree(&self, opens: bool, cases: &[(&str, &str)]) {
        for (target, variables) in cases {
            let mut psql = Command::new("/usr/bin/psql");
            psql.args(["--no-password", "--no-psqlrc", "--command", "SELECT 1", "--dbname"]);
            for output in [self.run(psql, target, variables), self.server(target, variables)] {
                assert_eq!(output.status.success(), opens, "{variables} {target}: {}", stderr(&output));
            }
        }
    }

    #[track_caller]
    fn refuses(&self, target: &str, cause: &str) {
        let said = stderr(&self.server(target, ""));
        assert!(said.contains(cause) && !said.contains(&self.cluster.password), "{target}: {said}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn strings_variables_and_files_are_read_as_psql_reads_them() {
    let cluster = Cluster::start("fsync = off");
    Database::Postgres(cluster.url("postgres")).execute(r"CREATE ROLE odd SUPERUSER LOGIN PASSWORD 'a :@/?+''\'");
    let opener = Opener::new(&cluster);
    opener.write(
        "passwords",
        "# a note\r\n*:1:*:*:wrong\r\n127.0.0.1:{port}:*:odd:a \\:@/?+'\\\\\r\n*:*:*:*:{password}\r\n",
        0o600,
    );
    opener.write("public", "*:*:*:*:{password}\n", 0o644);
    opener.write(
        ".pg_service.conf",
        "[other]\nport=1\n\n# a note\n[fleet]\nhost=127.0.0.1\nport={port}\nuser=postgres\n",
        0o600,
    );
    let without_password = "postgresql://postgres@127.0.0.1:{port}";
    opener.agree(
        true,
        &[
            ("postgresql://odd:a%20%3A%40%2F%3F+'%5C@127.0.0.1:{port}/postgres", ""),
            (r"host = 127.0.0.1  port={port} dbname=postgres user=odd password='a :@/?+\'\\'", ""),
            ("postgres://postgres:{password}@127.0.0.1:1,localhost:{port}/?target_session_attrs=primary", ""),
            (
                "host=127.0.0.1,127.0.0.1 port=1,{port} user=postgres target_session_attrs=read-write",
                "PGPASSWORD={password}",
            ),
            ("postgresql:///postgres?host={folder}&port={port}&user=postgres&sslmode=require", "PGPASSWORD={password}"),
            ("host=db.invalid hostaddr=127.0.0.1 port={port} user=postgres password={password}", ""),
            ("postgresql://", "PGHOST=127.0.0.1 PGPORT={port} PGUSER=postgres PGPASSWORD={password}"),
            ("postgres", "PGHOSTADDR=127.0.0.1 PGPORT={port} PGUSER=postgres PGPASSFILE=passwords"),
            ("{url}", "PGPASSWORD=wrong PGPORT=1 PGDATABASE=none"),
            ("postgresql://odd@127.0.0.1:{port}/postgres?passfile=passwords", ""),
            ("service=fleet", "PGPORT=1 PGPASSWORD={password}"),
            ("{url}?sslmode=allow&gssencmode=disable&client_encoding=UTF8&connect_timeout=30&keepalives_count=3", ""),
            ("{url}?application_name=a%20b&options=-c%20lock_timeout%3D5s&channel_binding=prefer", ""),
        ],
    );
    opener.agree(
        false,
        &[
            (without_password, ""),
            (without_password, "PGPASSFILE=public"),
            ("{url}", "PGSSLMODE=require"),
            ("{url}?ssl=true", ""),
            ("{url}?sslmode=verify", ""),
            ("{url}?channel_binding=require", ""),
            ("{url}?gssencmode=require", ""),
            ("{url}?target_session_attrs=standby", ""),
            ("service=missing", ""),
        ],
    );
    opener.write(".pgpass", "*:*:*:*:{password}", 0o600);
    opener.agree(true, &[(without_password, "")]);

    opener.refuses("{url}?sslmod=require", "there is no parameter \"sslmod\"");
    opener.refuses("{url}?requirepeer=postgres", "requirepeer is not supported");
    opener.refuses("postgres://postgres:a@{password}@127.0.0.1/fleet", "write one in a password as %40");
    opener.refuses("postgres://postgres:{password}/a@127.0.0.1/fleet", "a port is not a number");
    opener.refuses("password=a {password}", "single quotes");
    opener.refuses("mysql://postgres:{password}@127.0.0.1/fleet?a=b", "must start with postgresql://");
}

#[test]
#[ignore = "needs PostgreSQL and OpenSSL; run scripts/test"]
fn certificates_are_checked_as_each_sslmode_says() {
    let cluster = Cluster::start("fsync = off");
    let make = |name: &str, subject: &str, more: &str| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        cluster
            .run("openssl", &format!("req -x509 {key} -keyout {name}.key -out {name}.crt -subj /CN={subject} {more}"));
    };
    let issued = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
    make("ca", "authority", "");
    make("other", "authority", "");
    make("own", "localhost", "");
    make("server", "localhost", &format!("{issued} -addext subjectAltName=DNS:db.invalid"));
    make("client", "postgres", issued);
    let serve = |name: &str, rule: &str| {
        cluster.write("data/pg_hba.conf", &format!("hostssl all all 127.0.0.1/32 {rule}\n"));
        let files =
            format!("ssl_cert_file = '../{name}.crt'\nssl_key_file = '../{name}.key'\nssl_ca_file = '../ca.crt'");
        cluster.configure(&format!("ssl = on\n{files}"));
        cluster.crash_and_restart();
    };
    let opener = Opener::new(&cluster);
    let by_name = |name: &str| format!("{{url}}?host={name}&hostaddr=127.0.0.1&sslmode=verify-full");

    let scram =
        format!("SET password_encryption = 'scram-sha-256'; ALTER ROLE postgres PASSWORD '{}'", cluster.password);
    Database::Postgres(cluster.url("postgres")).execute(&scram);
    serve("server", "md5");
    let (trusted, untrusted) = ("PGSSLROOTCERT={folder}/ca.crt", "PGSSLROOTCERT={folder}/other.crt");
    opener.agree(
        true,
        &[
            ("{url}", ""),
            ("{url}?sslmode=allow", ""),
            ("{url}?sslmode=require&channel_binding=require", ""),
            ("{url}?sslmode=require", trusted),
            ("{url}?sslmode=verify-ca&sslrootcert={folder}/ca.crt&ssl_max_protocol_version=TLSv1.2", ""),
            (&by_name("db.invalid"), trusted),
        ],
    );
    opener.agree(
        false,
        &[
            ("{url}?sslmode=disable", ""),
            ("{url}?sslmode=require", untrusted),
            ("{url}?sslmode=verify-ca", untrusted),
            ("{url}?sslmode=verify-ca", ""),
            ("{url}?sslmode=verify-full", trusted),
            (&by_name("localhost"), trusted),
            (&by_name("db.invalid"), "PGSSLROOTCERT=missing.crt"),
        ],
    );
    assert!(opener.server(&by_name("db.invalid"), "SSL_CERT_FILE={folder}/ca.crt").status.success());
    assert!(!opener.server("{url}?sslmode=verify-ca", "SSL_CERT_FILE={folder}/ca.crt").status.success());
    // This cluster still, but by an address that is not taken for loopback's.
    opener.refuses(
        "{url}?host=db.invalid&hostaddr=0.0.0.0&sslmode=require",
        "name the authority's certificate with sslrootcert",
    );

    serve("own", "md5");
    opener.agree(true, &[(&by_name("localhost"), "PGSSLROOTCERT={folder}/own.crt")]);
    opener
        .agree(false, &[(&by_name("db.invalid"), "PGSSLROOTCERT={folder}/own.crt"), (&by_name("localhost"), trusted)]);

    serve("server", "cert");
    opener.agree(false, &[("{url}", "")]);
    for (from, to) in [("client.crt", "postgresql.crt"), ("client.key", "postgresql.key"), ("ca.crt", "root.crt")] {
        opener.write(&format!(".postgresql/{to}"), &fs::read_to_string(cluster.folder.join(from)).unwrap(), 0o600);
    }
    opener.agree(true, &[("{url}?sslmode=verify-ca", "")]);
    opener.agree(false, &[("{url}?sslcert={folder}/own.crt&sslkey={folder}/own.key", "")]);
}
