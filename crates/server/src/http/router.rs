//! Puts the middleware around each route of the table.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::handler::Handler;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodRouter, any_service};
use axum::{Extension, Router};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;

use super::context::Backend;
use super::middleware::{self, Endpoint};
use super::route::{Route, Rules, Surface};
use super::routes;
use crate::app::App;
use crate::console;
use crate::credentials::Role;
use crate::failure::Failure;

/// A mistyped hook URL must not get a 404 or a 405, which the client takes for permission.
const HOOK_PATHS: [&str; 3] = ["/hook", "/hook/", "/hook/{*rest}"];

pub fn build(app: &Arc<App>) -> anyhow::Result<Router> {
    let (mut router, pages) = (Router::new(), pages(app));
    for Route { rules, handler, .. } in routes::table() {
        let endpoint = Arc::new(Endpoint { app: Arc::clone(app), rules });
        let handler = with_form_layers(&endpoint, &pages, handler);
        let handler = answering(&endpoint, admitting(&endpoint, handler));
        if endpoint.rules.surface == Surface::Hook {
            let by_any_method = any_service(ServiceBuilder::new().map_request(as_post).service(handler));
            router = HOOK_PATHS.into_iter().fold(router, |router, path| router.route(path, by_any_method.clone()));
        } else {
            router = router.route(&endpoint.rules.path, handler);
        }
    }
    let rules = Rules::new(Method::GET, "unknown", None, Surface::Api);
    let unknown = Arc::new(Endpoint { app: Arc::clone(app), rules });
    let refusing = |status: StatusCode| {
        let refuse = move |method: Method, uri: Uri| async move {
            Failure::new(status, format!("there is no {method} {}", uri.path()))
        };
        refuse
            .layer(from_fn_with_state(Arc::clone(&unknown), middleware::render_failure))
            .layer(from_fn_with_state(Arc::clone(&unknown), middleware::observe))
    };
    let router = router
        .method_not_allowed_fallback(refusing(StatusCode::METHOD_NOT_ALLOWED))
        .fallback(refusing(StatusCode::NOT_FOUND));
    with_security_headers(app, router)
}

/// The console's pages once more, to show a form that was refused.
fn pages(app: &Arc<App>) -> Router {
    let pages = routes::for_browsers()
        .into_iter()
        .filter(|route| route.rules.method == Method::GET && route.rules.role.is_some());
    pages.fold(Router::new(), |router, Route { rules, handler, .. }| {
        let endpoint = Arc::new(Endpoint { app: Arc::clone(app), rules });
        router.route(&endpoint.rules.path, answering(&endpoint, admitting(&endpoint, handler)))
    })
}

/// The innermost layers, for the console behind its sign-in.
fn with_form_layers(endpoint: &Arc<Endpoint>, pages: &Router, mut handler: MethodRouter) -> MethodRouter {
    let Rules { surface: Surface::Console, role: Some(role), method, .. } = &endpoint.rules else { return handler };
    // A viewer's forms change nothing.
    if method == Method::POST && *role != Role::Viewer {
        handler = handler.route_layer(from_fn_with_state(Arc::clone(endpoint), middleware::act_once));
    }
    handler.route_layer(from_fn_with_state(pages.clone(), middleware::keep_form))
}

fn as_post(mut request: Request) -> Request {
    *request.method_mut() = Method::POST;
    request
}

/// The outer layers, first to last. They turn whatever happens inside into a logged answer that the caller understands.
fn answering(endpoint: &Arc<Endpoint>, handler: MethodRouter) -> MethodRouter {
    let layers = ServiceBuilder::new()
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::observe))
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::render_failure))
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::enforce_deadline))
        .layer(CatchPanicLayer::custom(middleware::after_panic));
    handler.route_layer(layers)
}

/// The inner layers, first to last. Each can refuse the request before the handler sees it.
fn admitting(endpoint: &Arc<Endpoint>, handler: MethodRouter) -> MethodRouter {
    let layers = ServiceBuilder::new()
        .layer(Extension(Backend::new(&endpoint.app, endpoint.rules.lane)))
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::authenticate))
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::check_parameters))
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::receive_body))
        // The layer above has applied the route's own limit.
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(Arc::clone(endpoint), middleware::check_form));
    handler.route_layer(layers)
}

fn with_security_headers(app: &App, mut router: Router) -> anyhow::Result<Router> {
    let always = [
        (header::CONTENT_SECURITY_POLICY, console::CONTENT_SECURITY_POLICY.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    let over_tls = app.options.is_secure().then_some((header::STRICT_TRANSPORT_SECURITY, "max-age=31536000"));
    for (name, value) in always.into_iter().chain(over_tls) {
        router = router.layer(SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_str(value)?));
    }
    Ok(router)
}
