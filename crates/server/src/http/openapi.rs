//! The OpenAPI description, made from the table of routes.

use std::sync::LazyLock;

use axum::http::Method;
use serde_json::{Value, json};
use utoipa::openapi::path::{HttpMethod, Operation};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Components, Content, Info, OpenApi, Paths, Ref, ResponseBuilder};
use utoipa::{PartialSchema, ToSchema};

use super::Json;
use super::route::{Description, Route, Rules, Surface};
use super::routes;

const BEARER: &str = "bearer";

/// The body of every refusal of the API.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes hookgate_fleet::wire::Refusal")]
struct Refusal {
    error: String,
}

/// This description.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = OK, body = Object)))]
pub async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
        let mut document = json!(describe());
        correct(&mut document);
        document
    });
    Json(&DOCUMENT)
}

fn describe() -> OpenApi {
    let (mut paths, mut components) = (Paths::new(), Components::new());
    components.add_security_scheme(BEARER, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.insert(Refusal::name().into(), Refusal::schema());
    for Route { rules, description, .. } in routes::table() {
        let Some(Description { operation, schemas }) = description else { continue };
        components.schemas.extend(schemas);
        let method = if rules.method == Method::GET { HttpMethod::Get } else { HttpMethod::Post };
        paths.add_path_operation(&rules.path, vec![method], with_rules(operation, &rules));
    }
    let mut document = OpenApi::new(Info::new("hookgate-server", env!("CARGO_PKG_VERSION")), paths);
    document.components = Some(components);
    document
}

/// Says two things that utoipa cannot. An optional parameter may be left blank. And a `u32` is no `int32` that is not
/// negative, which would leave out half of its values; so too a `u64`.
fn correct(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if fields.get("in") == Some(&json!("query")) && fields.get("required") == Some(&json!(false)) {
                fields.insert("allowEmptyValue".to_owned(), true.into());
            }
            let is_unsigned = fields.get("minimum").is_some_and(|minimum| minimum == 0);
            if is_unsigned && fields.shift_remove("format").is_some_and(|format| format == "int32") {
                fields.entry("maximum").or_insert(u32::MAX.into());
            }
            fields.values_mut().for_each(correct);
        }
        Value::Array(items) => items.iter_mut().for_each(correct),
        _ => {}
    }
}

/// Adds what the middleware does for the route, so that no handler has to say it.
fn with_rules(mut operation: Operation, rules: &Rules) -> Operation {
    // Handlers in different modules share names such as `list`.
    let words = rules.path.trim_start_matches("/api/v1").split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    operation.operation_id = Some(format!("{}_{}", rules.method.as_str().to_lowercase(), words.join("_")));
    operation.security = rules.role.map(|role| vec![SecurityRequirement::new(BEARER, [role.name()])]);
    let refusal = match rules.surface {
        Surface::Api => ResponseBuilder::new()
            .content("application/json", Content::new(Some(Ref::from_schema_name(Refusal::name())))),
        Surface::Otlp => ResponseBuilder::new(),
        Surface::Hook | Surface::Console => return operation,
    }
    .build();
    for (status, meaning) in [("4XX", "The request is refused"), ("503", "The server is busy, or its database is away")]
    {
        let mut refusal = refusal.clone();
        refusal.description = meaning.to_owned();
        operation.responses.responses.insert(status.to_owned(), refusal.into());
    }
    operation
}
