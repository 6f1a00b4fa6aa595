//! Every route, with the role that it needs. Nothing is served that is not in this table.

use std::sync::LazyLock;

use axum::http::Method;
use hookgate_fleet::approval::MAX_CALL_BYTES;
use hookgate_fleet::{MAX_BUNDLE_BYTES, wire};
use utoipa_axum::routes;

use super::lanes::Lane;
use super::openapi;
use super::route::{Route, Rules, Surface, api, form, page};
use crate::credentials::Caller;
use crate::credentials::Role::{self, Admin, Enroll, Hook, Host, Member, Telemetry, Viewer};
use crate::{api, console, hook, sign_on};

const MIB: usize = 1 << 20;
/// A form's encoding can triple a text.
const FORM_GROWTH: usize = 3;

pub fn table() -> impl Iterator<Item = Route> {
    [for_machines(), for_programs(), for_browsers()].into_iter().flatten()
}

fn for_machines() -> Vec<Route> {
    vec![
        api(Viewer, routes!(api::monitoring::health)).open(),
        api(Viewer, routes!(api::monitoring::metrics)).fleet_wide(),
        api(Enroll, routes!(api::sync::enroll)).bulk(),
        api(Host, routes!(api::sync::state)).bulk(),
        api(Host, routes!(api::sync::bundle)).bulk(),
        api(Host, routes!(api::sync::upload)).bulk().taking(wire::MAX_UPLOAD_BYTES),
        api(Host, routes!(api::sync::content)).bulk().taking(wire::MAX_UPLOAD_BYTES),
        api(Host, routes!(api::sync::report)).bulk().taking(4 * MIB),
        api(Host, routes!(api::sync::leave)).bulk(),
        api(Telemetry, routes!(api::otlp::logs)).on(Surface::Otlp).bulk().taking(8 * MIB),
        api(Telemetry, routes!(api::otlp::metrics)).on(Surface::Otlp).bulk().taking(8 * MIB),
        api(Telemetry, routes!(api::otlp::traces)).on(Surface::Otlp).bulk().taking(8 * MIB),
        api(Telemetry, routes!(api::requests::terminal)),
        // The call is JSON inside a JSON string.
        api(Telemetry, routes!(api::requests::create)).taking(3 * MAX_CALL_BYTES),
        api(Telemetry, routes!(api::requests::wait)),
        api(Hook, routes!(hook::answer)).on(Surface::Hook).in_lane(Lane::Urgent).taking(16 * MIB),
    ]
}

fn for_programs() -> Vec<Route> {
    vec![
        api(Viewer, routes!(openapi::document)),
        api(Viewer, routes!(api::overview::show)),
        api(Viewer, routes!(api::telemetry::usage)),
        api(Admin, routes!(api::telemetry::captures)),
        // Hosts
        api(Viewer, routes!(api::hosts::list)),
        api(Admin, routes!(api::hosts::add)),
        api(Viewer, routes!(api::hosts::show)),
        api(Admin, routes!(api::hosts::move_to_group)),
        api(Admin, routes!(api::hosts::revoke)),
        // Decisions
        api(Viewer, routes!(api::decisions::list)),
        api(Viewer, routes!(api::decisions::download)),
        api(Viewer, routes!(api::decisions::story)),
        api(Viewer, routes!(api::versions::show)),
        api(Viewer, routes!(api::decisions::export)),
        api(Viewer, routes!(api::decisions::map)),
        api(Admin, routes!(api::decisions::original)),
        // People
        api(Viewer, routes!(api::people::list)),
        api(Viewer, routes!(api::people::show)),
        api(Viewer, routes!(api::people::list_sessions)),
        api(Viewer, routes!(api::people::timeline)),
        // Findings
        api(Viewer, routes!(api::findings::list)),
        api(Admin, routes!(api::findings::acknowledge)),
        api(Admin, routes!(api::findings::acknowledge_many)),
        api(Viewer, routes!(api::ungoverned::list)),
        api(Viewer, routes!(api::ungoverned::hosts)),
        api(Admin, routes!(api::ungoverned::acknowledge)),
        api(Admin, routes!(api::ungoverned::acknowledge_many)),
        // Policy
        api(Viewer, routes!(api::bundles::list)),
        api(Admin, routes!(api::bundles::publish)).taking(MAX_BUNDLE_BYTES),
        api(Viewer, routes!(api::bundles::show)),
        api(Admin, routes!(api::bundles::assign)),
        api(Admin, routes!(api::groups::create)),
        api(Admin, routes!(api::groups::follow)),
        api(Admin, routes!(api::groups::remove)),
        api(Viewer, routes!(api::checks::replay)).taking(MAX_BUNDLE_BYTES),
        api(Viewer, routes!(api::checks::lint)).taking(MIB),
        // Alerts
        api(Admin, routes!(api::alerts::list)),
        api(Admin, routes!(api::alerts::add)),
        api(Admin, routes!(api::alerts::remove)),
        api(Admin, routes!(api::alerts::test)),
        api(Admin, routes!(api::alerts::deliveries)),
        api(Admin, routes!(api::alerts::retry)),
        // Approval
        api(Viewer, routes!(api::requests::list)),
        api(Admin, routes!(api::requests::show)),
        api(Viewer, routes!(api::requests::grant_key)),
        // Administration
        api(Admin, routes!(api::tokens::list)),
        api(Admin, routes!(api::tokens::issue)),
        api(Admin, routes!(api::tokens::revoke)),
        api(Viewer, routes!(api::admin_ledger::list)).fleet_wide(),
        api(Viewer, routes!(api::admin_ledger::verify)).fleet_wide(),
        api(Admin, routes!(api::principals::list)),
        api(Admin, routes!(api::principals::disable)),
        api(Admin, routes!(api::principals::enable)),
    ]
}

pub fn for_browsers() -> Vec<Route> {
    vec![
        page(Viewer, console::session::SIGN_IN, console::session::sign_in_page).open(),
        form(Viewer, console::session::SIGN_IN, console::session::sign_in).open(),
        page(Viewer, "/sign-in/provider", console::session::go_to_provider).open().throttled(),
        page(Viewer, sign_on::CALLBACK, console::session::return_from_provider).open().throttled(),
        form(Member, "/sign-out", console::session::sign_out),
        page(Member, console::account::ACCOUNT, console::account::show),
        form(Member, "/account/tokens", console::account::issue_token),
        form(Member, "/account/tokens/{id}/revoke", console::account::revoke_token),
        page(Viewer, "/", console::overview::show),
        page(Viewer, "/usage", console::usage::show),
        // Hosts
        page(Viewer, "/hosts", console::hosts::list),
        form(Admin, "/hosts", console::hosts::add),
        page(Viewer, "/hosts/{id}", console::hosts::show),
        form(Admin, "/hosts/{id}/group", console::hosts::move_to_group),
        form(Admin, "/hosts/{id}/revoke", console::hosts::revoke),
        // Decisions
        page(Viewer, "/decisions", console::decisions::list),
        page(Viewer, "/decisions/export", api::decisions::download),
        page(Viewer, "/decisions/{id}", console::decisions::story),
        page(Viewer, "/decisions/{id}/versions", console::versions::show),
        page(Viewer, "/map", console::decisions::map),
        // People
        page(Viewer, "/people", console::people::list),
        page(Viewer, "/people/{id}", console::people::show),
        page(Viewer, "/sessions", console::people::list_sessions),
        page(Viewer, "/sessions/{id}", console::people::timeline),
        // Findings
        page(Viewer, "/findings", console::findings::list),
        form(Admin, "/findings/acknowledge", console::acknowledge::findings),
        page(Viewer, "/ungoverned", console::ungoverned::list),
        form(Admin, "/ungoverned/acknowledge", console::acknowledge::calls),
        // Policy
        page(Viewer, "/policy", console::bundles::list),
        form(Admin, "/policy", console::bundles::publish).taking(FORM_GROWTH * MAX_BUNDLE_BYTES),
        page(Viewer, "/policy/{version}", console::bundles::show),
        form(Admin, "/policy/{version}/assign", console::bundles::assign),
        form(Admin, "/groups", console::groups::create),
        form(Admin, "/groups/{name}/follow", console::groups::follow),
        form(Admin, "/groups/{name}/remove", console::groups::remove),
        page(Viewer, "/replay", console::checks::show_replay),
        form(Viewer, "/replay", console::checks::replay).taking(FORM_GROWTH * MAX_BUNDLE_BYTES),
        page(Viewer, "/lint", console::checks::show_lint),
        form(Viewer, "/lint", console::checks::lint).taking(FORM_GROWTH * MIB),
        // Alerts
        page(Admin, "/alerts", console::alerts::show),
        form(Admin, "/alerts", console::alerts::add),
        form(Admin, "/alerts/{id}/remove", console::alerts::remove),
        form(Admin, "/alerts/{id}/test", console::alerts::test),
        form(Admin, "/alerts/deliveries/{id}/retry", console::alerts::retry),
        // Approval. A request itself says who may see it and answer it.
        page(Member, "/requests", console::requests::list),
        page(Member, "/requests/{id}", console::requests::show),
        form(Member, "/requests/{id}", console::requests::answer),
        form(Member, "/requests/terminals/{id}/sign-out", console::requests::sign_out_terminal),
        page(Member, "/terminals/{id}", console::requests::terminal),
        form(Member, "/terminals/{id}", console::requests::confirm_terminal),
        // Administration
        page(Viewer, "/admin", console::admin::show).fleet_wide(),
        page(Admin, "/sign-on", console::principals::list),
        form(Admin, "/sign-on/{id}/disable", console::principals::disable),
        form(Admin, "/sign-on/{id}/enable", console::principals::enable),
        form(Admin, "/admin/tokens", console::admin::issue_token),
        form(Admin, "/admin/tokens/{id}/revoke", console::admin::revoke_token),
    ]
}

/// Whether the caller would be let into the page at `path`.
pub fn may_open(caller: &Caller, path: &str) -> bool {
    static PAGES: LazyLock<Vec<Rules>> =
        LazyLock::new(|| for_browsers().into_iter().map(|route| route.rules).collect());
    PAGES.iter().any(|rules| rules.method == Method::GET && rules.path == path && rules.admit(caller).is_ok())
}

/// Each route's method, path and role, and whether it is the console's. Tests check the manual and access control against it.
pub fn route_list() -> impl Iterator<Item = (String, String, Option<&'static str>, bool)> {
    table().map(|Route { rules, .. }| {
        (rules.method.to_string(), rules.path, rules.role.map(Role::name), rules.surface == Surface::Console)
    })
}
