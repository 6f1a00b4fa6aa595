//! HTTP, from the socket to a handler: `listener` accepts, `routes` has the table of routes, `router` puts the
//! `middleware` around each, and a handler asks for what it needs with the types of `context` and `extract`.

mod connection;
mod context;
mod extract;
mod lanes;
mod listener;
mod memory;
mod middleware;
mod openapi;
mod route;
mod router;
mod routes;
mod stream;

pub use self::context::{Backend, Context};
pub use self::extract::{Arrived, FORM_PAGE, Form, Json, Path, Query, Text, header_text, parse_json};
pub use self::lanes::Lanes;
pub use self::listener::Listener;
pub use self::middleware::RateLimits;
pub use self::routes::{may_open, route_list};
pub use self::stream::streamed_body;
