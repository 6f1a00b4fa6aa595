//! Approval by a second person.

/// As `on_both`, for tests in which people sign in.
macro_rules! with_people_on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::Database;

            #[test]
            #[ignore = "needs the provider; run scripts/test"]
            fn sqlite() {
                super::$test(&Database::sqlite());
            }

            #[test]
            #[ignore = "needs the provider and PostgreSQL; run scripts/test"]
            fn postgres() {
                super::$test(&Database::postgres());
            }
        }
    )*};
}

mod answers;
mod command;
mod end_to_end;
mod relay;

use crate::provider::Provider;
use crate::receiver::Receiver;
use crate::support::{Caller, Database, Server};

/// The provider's groups that give a role are named after it.
const ROLES: [&str; 4] = ["admin=admin", "approver=approver", "canary=viewer:canary", "*=member"];

/// A server with single sign-on.
struct Site {
    provider: Provider,
    server: Server,
}

impl Site {
    fn start(database: &Database) -> Self {
        Self::start_with(database, &[])
    }

    fn start_with(database: &Database, options: &[&str]) -> Self {
        let provider = Provider::start();
        Self { server: provider.server(database, &ROLES, options), provider }
    }

    fn replica(&self, database: &Database) -> Server {
        self.provider.server(database, &ROLES, &["--listen", "127.0.0.1:0"])
    }

    fn kill(&mut self) {
        self.server.process.kill().and_then(|()| self.server.process.wait()).unwrap();
    }

    fn restart(&mut self, database: &Database) {
        self.kill();
        let admin_token = self.server.admin_token.clone();
        self.server = self.provider.server(database, &ROLES, &[]);
        self.server.admin_token = admin_token;
    }

    fn member(&self, name: &str) -> Caller {
        self.server.signed_on(name)
    }

    /// `groups` has commas between them.
    fn approver(&self, name: &str, groups: &str) -> Caller {
        self.server.signed_on(&format!("{name}:approver,{groups}"))
    }
}

fn grant_key(server: &Server) -> String {
    server.admin().get("/api/v1/grant-key").json()["key"].as_str().unwrap().to_owned()
}

/// `deploy` needs the approval of `sre`.
fn policy(server: &Server) -> String {
    format!(
        "include = ['standard']\n[approval]\nkeys = ['{}']\n[[rule]]\nid = 'acme.no-deploys'\nverdict = 'deny'\n\
         reason = 'Deploy from CI.'\ncommand = 'deploy'\noverride = {{ approvers = 'sre' }}\n",
        grant_key(server)
    )
}

/// What the admin ledger has about approval, oldest first.
fn acts(server: &Server) -> Vec<String> {
    let all = server.list("admin-ledger?limit=1000", &["act"]);
    let all = all.as_array().unwrap().iter().rev().map(|row| row[0].as_str().unwrap().to_owned());
    all.filter(|act| act.starts_with("request.") || act.starts_with("terminal.")).collect()
}

/// The summaries of the alerts that have arrived. A delivery that is tried again is the same, and counts once.
fn alerts(receiver: &Receiver) -> Vec<String> {
    let mut bodies: Vec<_> = receiver.received().iter().map(|delivery| delivery.json()).collect();
    bodies.dedup();
    let all = bodies.iter().flat_map(|body| body["data"]["alerts"].as_array().unwrap());
    all.map(|alert| alert["summary"].as_str().unwrap().to_owned()).collect()
}
