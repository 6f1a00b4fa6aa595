//! One entry of the table of routes.

use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::routing::{MethodRouter, get, post};
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::{RefOr, Schema};
use utoipa_axum::router::UtoipaMethodRouter;

use super::lanes::Lane;
use crate::credentials::{Caller, Role};
use crate::failure::Failure;

const DEFAULT_MAX_BODY: usize = 64 << 10;
const OPEN_MAX_BODY: usize = 4 << 10;

/// Who calls a route, which decides how they prove who they are and how they are refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    Api,
    Console,
    Otlp,
    Hook,
}

pub struct Route {
    pub rules: Rules,
    pub handler: MethodRouter,
    /// Every route has one, but for the console's.
    pub description: Option<Description>,
}

/// What the middleware enforces for a route.
pub struct Rules {
    pub method: Method,
    pub path: String,
    pub role: Option<Role>,
    /// Closed to a viewer who is limited to some groups of hosts.
    pub is_fleet_wide: bool,
    /// Without a role: whether each address has a limited rate.
    pub is_throttled: bool,
    pub surface: Surface,
    pub lane: Lane,
    /// Before and after unzipping.
    pub max_body: usize,
    /// The names that its query may have, where that is checked.
    pub parameters: Option<Vec<String>>,
}

/// What `#[utoipa::path]` says of a handler.
pub struct Description {
    pub operation: Operation,
    pub schemas: Vec<(String, RefOr<Schema>)>,
}

impl Rules {
    pub fn new(method: Method, path: &str, role: Option<Role>, surface: Surface) -> Self {
        let (path, lane, max_body) = (path.to_owned(), Lane::Pages, DEFAULT_MAX_BODY);
        let is_throttled = method != Method::GET;
        Self { method, path, role, is_fleet_wide: false, is_throttled, surface, lane, max_body, parameters: None }
    }

    pub fn admit(&self, caller: &Caller) -> Result<(), Failure> {
        let status = if self.surface == Surface::Otlp { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
        if let Some(needed) = self.role.filter(|needed| !caller.has(*needed)) {
            let holder = if caller.person().is_ok() { "a person" } else { "a token" };
            let (has, needs) = (caller.access.role_names(), needed.name());
            return Err(Failure::new(status, format!("this needs {holder} with the role {needs}, not {has}")));
        }
        if self.is_fleet_wide && caller.access.host_groups.is_some() {
            return Err(Failure::new(status, "this is about the whole fleet, and you see only some groups of hosts"));
        }
        Ok(())
    }
}

/// A route for programs. Its method, path and parameters are those of the handler's `#[utoipa::path]`.
pub fn api(role: Role, (schemas, paths, handler): UtoipaMethodRouter) -> Route {
    let (path, item) = paths.paths.into_iter().next().unwrap_or_default();
    let method = if item.get.is_some() { Method::GET } else { Method::POST };
    let operation = item.get.or(item.post).unwrap_or_default();
    // Outside `/api` the caller is a host or an exporter, which may be newer than the server.
    let parameters = path.starts_with("/api/").then(|| query_parameters(&operation));
    let rules = Rules { parameters, ..Rules::new(method, &path, Some(role), Surface::Api) };
    Route { rules, handler, description: Some(Description { operation, schemas }) }
}

fn query_parameters(operation: &Operation) -> Vec<String> {
    let in_query = |parameter: &RefOr<utoipa::openapi::path::Parameter>| match parameter {
        RefOr::T(parameter) if parameter.parameter_in == ParameterIn::Query => Some(parameter.name.clone()),
        _ => None,
    };
    operation.parameters.iter().flatten().filter_map(in_query).collect()
}

/// A page of the console.
pub fn page<T: 'static>(role: Role, path: &str, handler: impl Handler<T, ()>) -> Route {
    let rules = Rules::new(Method::GET, path, Some(role), Surface::Console);
    Route { rules, handler: get(handler), description: None }
}

/// Where a form of the console is sent.
pub fn form<T: 'static>(role: Role, path: &str, handler: impl Handler<T, ()>) -> Route {
    let rules = Rules::new(Method::POST, path, Some(role), Surface::Console);
    Route { rules, handler: post(handler), description: None }
}

impl Route {
    /// Needs no credential.
    pub fn open(mut self) -> Self {
        self.rules.role = None;
        self.in_lane(Lane::Urgent).taking(OPEN_MAX_BODY)
    }

    pub fn fleet_wide(mut self) -> Self {
        self.rules.is_fleet_wide = true;
        self
    }

    pub fn throttled(mut self) -> Self {
        self.rules.is_throttled = true;
        self
    }

    pub fn in_lane(mut self, lane: Lane) -> Self {
        self.rules.lane = lane;
        self
    }

    pub fn bulk(self) -> Self {
        self.in_lane(Lane::Bulk)
    }

    pub fn taking(mut self, max_body: usize) -> Self {
        self.rules.max_body = max_body;
        self
    }

    pub fn on(mut self, surface: Surface) -> Self {
        self.rules.surface = surface;
        self
    }
}
