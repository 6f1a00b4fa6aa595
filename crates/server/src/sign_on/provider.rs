//! The authorization code flow, with PKCE, a state and a nonce.
//!
//! The provider's description and keys are fetched for each sign-in. A rotated key is therefore known at once, and the
//! server starts, and serves tokens and open sessions, while the provider is down.

use std::error::Error;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use hookgate_model::text::decode;
use hookgate_platform::is_private_transport;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use tokio::task::block_in_place;
use ureq::Agent;

use super::SignOnOptions;
use crate::failure::Failure;
use crate::outbound;

pub const CALLBACK: &str = "/sign-in/callback";
const SECRET_VARIABLE: &str = "HOOKGATE_OIDC_CLIENT_SECRET";
const REQUEST_TIME: Duration = Duration::from_secs(10);
/// Anyone can start a sign-in, so a provider that hangs must not take the threads of other work.
const MAX_AT_ONCE: usize = 16;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type Token = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

pub struct Provider {
    issuer: IssuerUrl,
    client_id: ClientId,
    secret: Option<ClientSecret>,
    redirect: RedirectUrl,
    scopes: Vec<String>,
    groups_claim: String,
    agent: Agent,
    permits: Semaphore,
}

/// A sign-in that has begun. The browser keeps it, so any replica can finish it.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

/// What the provider vouches for.
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub name: String,
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

impl Provider {
    /// `None` unless sign-on is turned on.
    pub fn new(options: &SignOnOptions, public_url: Option<&str>) -> Result<Option<Self>> {
        let (Some(issuer), Some(client_id), Some(public_url)) =
            (&options.oidc_issuer, &options.oidc_client_id, public_url)
        else {
            return Ok(None);
        };
        ensure!(is_private_transport(issuer), "--oidc-issuer must be an https:// URL, or be on loopback");
        let issuer = IssuerUrl::new(issuer.clone()).context("--oidc-issuer is not a URL")?;
        let secret = match &options.oidc_client_secret_file {
            Some(file) => {
                let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
                Some(decode(&bytes).text.trim().to_owned())
            }
            None => env::var(SECRET_VARIABLE).ok(),
        };
        ensure!(secret.as_deref() != Some(""), "the client secret for --oidc-issuer is empty");
        Ok(Some(Self {
            agent: outbound::config(issuer.url().host_str().unwrap_or_default(), REQUEST_TIME).build().new_agent(),
            issuer,
            client_id: ClientId::new(client_id.clone()),
            secret: secret.map(ClientSecret::new),
            redirect: RedirectUrl::new(format!("{public_url}{CALLBACK}"))?,
            scopes: options.oidc_scope.clone(),
            groups_claim: options.oidc_groups_claim.clone(),
            permits: Semaphore::new(MAX_AT_ONCE),
        }))
    }

    /// Gives the provider's page to send the browser to.
    pub fn begin(&self) -> Result<(String, Attempt), Failure> {
        self.blocking(|| {
            let metadata = self.discover()?;
            let has_groups = metadata.scopes_supported().is_some_and(|all| all.iter().any(|scope| **scope == "groups"));
            let usual = ["email", "profile"].into_iter().chain(has_groups.then_some("groups")).map(str::to_owned);
            let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
            let (url, state, nonce) = self
                .client(metadata)
                .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
                .add_scopes(usual.chain(self.scopes.iter().cloned()).map(Scope::new))
                .set_pkce_challenge(challenge)
                .url();
            Ok((url.into(), Attempt { state: state.into_secret(), nonce, verifier }))
        })
    }

    /// Trades the code that the browser brought back for a checked identity.
    pub fn finish(&self, attempt: Attempt, code: String) -> Result<Identity, Failure> {
        self.blocking(|| {
            let (client, send) = (self.client(self.discover()?), |request| self.send(request));
            let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(unusable)?;
            let tokens = exchange.set_pkce_verifier(attempt.verifier).request(&send).map_err(|error| match error {
                RequestTokenError::ServerResponse(refusal) => {
                    refused(format!("the provider refused the code ({refusal})"))
                }
                other => unusable(other),
            })?;
            let token = tokens.id_token().ok_or_else(|| refused("the provider gave no ID token"))?;
            let token: Token = token.to_string().parse().map_err(unusable)?;
            let claims = token.claims(&client.id_token_verifier(), &attempt.nonce);
            let claims = claims.map_err(|error| refused(format!("the provider's ID token is not valid ({error})")))?;

            let mut groups = self.groups_in(claims.additional_claims());
            let email = claims.email().filter(|_| claims.email_verified() != Some(false));
            let mut name = email
                .map(|email| email.as_str())
                .or(claims.preferred_username().map(|name| name.as_str()))
                .map(str::to_owned);
            // Many providers keep the ID token small, and give the rest when asked.
            if (groups.is_none() || name.is_none())
                && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
            {
                let more: UserInfoClaims<OtherClaims, CoreGenderClaim> = request.request(&send).map_err(unusable)?;
                groups = groups.or_else(|| self.groups_in(more.additional_claims()));
                let email = more.email().filter(|_| more.email_verified() != Some(false));
                name = name.or(email
                    .map(|email| email.as_str())
                    .or(more.preferred_username().map(|name| name.as_str()))
                    .map(str::to_owned));
            }
            let (issuer, subject) = (self.issuer.to_string(), claims.subject().to_string());
            Ok(Identity {
                issuer,
                name: name.unwrap_or_else(|| subject.clone()),
                subject,
                groups: groups.unwrap_or_default(),
            })
        })
    }

    /// A claim's own name may have dots in it, as a URL does. One group alone may be given as a string.
    fn groups_in(&self, OtherClaims { all }: &OtherClaims) -> Option<Vec<String>> {
        let mut path = self.groups_claim.split('.');
        let nested = || all.get(path.next()?).and_then(|top| path.try_fold(top, |value, key| value.get(key)));
        let claim = all.get(&self.groups_claim).or_else(nested)?;
        let groups = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        Some(groups.iter().filter_map(Value::as_str).map(str::to_owned).collect())
    }

    fn blocking<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let _permit = self.permits.try_acquire().map_err(|_| Failure::busy())?;
        block_in_place(work)
    }

    fn discover(&self) -> Result<CoreProviderMetadata, Failure> {
        CoreProviderMetadata::discover(&self.issuer, &|request| self.send(request)).map_err(unusable)
    }

    fn client(&self, metadata: CoreProviderMetadata) -> Client {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.secret.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(self.redirect.clone())
    }

    fn send(&self, request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
        if !is_private_transport(&request.uri().to_string()) {
            return Err(io::Error::other("the provider names an address that is not https://").into());
        }
        let response =
            if request.body().is_empty() { self.agent.run(request.map(drop)) } else { self.agent.run(request) };
        let (head, mut body) = response?.into_parts();
        Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
    }
}

fn refused(message: impl std::fmt::Display) -> Failure {
    Failure::new(StatusCode::FORBIDDEN, message)
}

fn unusable(error: impl Error + Send + Sync + 'static) -> Failure {
    tracing::error!(cause = format!("{:#}", anyhow::Error::from(error)), "the identity provider failed");
    let message =
        "the identity provider cannot be reached, or its answer cannot be used; the server's log has the cause";
    Failure::new(StatusCode::BAD_GATEWAY, message)
}
