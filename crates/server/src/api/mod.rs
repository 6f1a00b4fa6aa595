//! The handlers for programs, a file for each subject. A handler's doc comment and `#[utoipa::path]` are its OpenAPI
//! description, and its query may have only the parameters of the types under `params`.

pub mod admin_ledger;
pub mod alerts;
pub mod bundles;
pub mod checks;
pub mod decisions;
pub mod findings;
pub mod groups;
pub mod hosts;
pub mod monitoring;
pub mod otlp;
pub mod overview;
pub mod people;
pub mod principals;
pub mod requests;
pub mod sync;
pub mod telemetry;
pub mod tokens;
pub mod ungoverned;
pub mod versions;

use serde::Serialize;
use utoipa::ToSchema;

use crate::failure::Failure;
use crate::http::Json;

pub type Reply<T> = Result<Json<T>, Failure>;

/// The answer to an act that has nothing to tell.
#[derive(Serialize, ToSchema)]
pub struct Done {}

pub fn done((): ()) -> Json<Done> {
    Json(Done {})
}

/// A list that has no further pages.
#[derive(Serialize, ToSchema)]
pub struct Items<T> {
    pub items: Vec<T>,
}
