//! Logging in through OpenID Connect: the authorisation code flow, with PKCE.

use std::net::IpAddr;

use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType, CoreGenderClaim,
    CoreIdTokenVerifier, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
    CoreTokenResponse,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, DiscoveryError, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError, Scope, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Source, standing::Standing, users::ExternalIdentity};
use crate::settings::Settings;
use crate::subjects::Anonymous;
use crate::{Error, Result, Time, http_client, http_failure, with_causes};

const ATTEMPT_SECONDS: i64 = 600;

/// A client with the endpoints that discovery gives.
type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type IdToken =
    openidconnect::IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

/// The claims that the standard does not name, such as groups.
#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims(Map<String, Value>);

impl AdditionalClaims for OtherClaims {}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OpenId {
    /// The address below which `.well-known/openid-configuration` is.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: String,
    pub scopes: String,
    /// The claim that gives the user's name here.
    pub name_claim: String,
    /// The claim that lists the user's groups.
    pub groups_claim: String,
}

impl Default for OpenId {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            client_secret: String::new(),
            scopes: "openid profile".into(),
            name_claim: "preferred_username".into(),
            groups_claim: "groups".into(),
        }
    }
}

/// The browser keeps it, signed, while it is at the provider.
#[derive(Serialize, Deserialize)]
struct Attempt {
    state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    exp: i64,
}

fn refused(error: impl std::error::Error) -> Error {
    Error::Provider(format!("{:.300}", with_causes(&error)))
}

/// The library's own client would be a second copy of reqwest.
async fn send(request: HttpRequest) -> Result<HttpResponse> {
    let failed = |error| Error::Remote(http_failure(error));
    let answer = http_client()?.execute(request.try_into().map_err(failed)?).await.map_err(failed)?;
    let mut response = HttpResponse::default();
    *response.status_mut() = answer.status();
    *response.headers_mut() = answer.headers().clone();
    *response.body_mut() = answer.bytes().await.map_err(failed)?.into();
    Ok(response)
}

impl OpenId {
    /// Administrators type an issuer with or without its last slash, and the library compares it exactly.
    async fn discover(&self) -> Result<CoreProviderMetadata> {
        let bare = self.issuer.trim_end_matches('/');
        let issuer = |text: String| IssuerUrl::new(text).map_err(refused);
        let mut found = CoreProviderMetadata::discover_async(issuer(bare.into())?, &send).await;
        if matches!(found, Err(DiscoveryError::Validation(_))) {
            found = CoreProviderMetadata::discover_async(issuer(format!("{bare}/"))?, &send).await;
        }
        found.map_err(refused)
    }

    /// It proves itself in a header, unless the provider takes that only in the form.
    fn client(&self, provider: &CoreProviderMetadata) -> Client {
        let methods = provider.token_endpoint_auth_methods_supported().map_or(&[][..], Vec::as_slice);
        let wants_form = methods.contains(&CoreClientAuthMethod::ClientSecretPost)
            && !methods.contains(&CoreClientAuthMethod::ClientSecretBasic);
        let secret = (!self.client_secret.is_empty()).then(|| ClientSecret::new(self.client_secret.clone()));
        CoreClient::from_provider_metadata(provider.clone(), ClientId::new(self.client_id.clone()), secret)
            .set_auth_type(if wants_form { AuthType::RequestBody } else { AuthType::BasicAuth })
    }

    /// A provider refreshes the tokens only of someone who still has an account.
    pub(super) async fn standing(&self, refresh_token: &str) -> Result<Standing> {
        let client = self.client(&self.discover().await?);
        let token = RefreshToken::new(refresh_token.into());
        match client.exchange_refresh_token(&token).map_err(refused)?.request_async(&send).await {
            Ok(tokens) => Ok(Standing::Refreshed(tokens.refresh_token().unwrap_or(&token).secret().clone())),
            Err(RequestTokenError::ServerResponse(answer))
                if *answer.error() == CoreErrorResponseType::InvalidGrant =>
            {
                Ok(Standing::Refused)
            }
            Err(error) => Err(refused(error)),
        }
    }

    /// The ID token's claims, and UserInfo's if the token does not name the user.
    async fn claims(
        &self,
        provider: &CoreProviderMetadata,
        tokens: &CoreTokenResponse,
        nonce: &Nonce,
    ) -> Result<Value> {
        let token = tokens.extra_fields().id_token().ok_or_else(|| Error::Provider("it gave no ID token".into()))?;
        // Read again, with the claims that the client's own type leaves out.
        let token: IdToken = token.to_string().parse().map_err(refused)?;
        let client_id = ClientId::new(self.client_id.clone());
        // Without the client's secret, only the provider's published keys can have signed it.
        let verifier =
            CoreIdTokenVerifier::new_public_client(client_id, provider.issuer().clone(), provider.jwks().clone())
                .allow_any_alg()
                .set_other_audience_verifier_fn(|_| true);
        let verified = token.into_claims(&verifier, nonce).map_err(refused)?;
        let mut claims = serde_json::to_value(&verified).map_err(Error::internal)?;
        if claims[&self.name_claim].is_null() && provider.userinfo_endpoint().is_some() {
            let client = self.client(provider);
            let request = client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()));
            let info: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                request.map_err(refused)?.request_async(&send).await.map_err(refused)?;
            let info = serde_json::to_value(&info).map_err(Error::internal)?;
            for claim in [&self.name_claim, &self.groups_claim] {
                if claims[claim].is_null() {
                    claims[claim] = info[claim].clone();
                }
            }
        }
        Ok(claims)
    }

    fn identity(&self, claims: &Value, refresh_token: Option<&RefreshToken>) -> Result<ExternalIdentity> {
        let text = |claim: &str| claims[claim].as_str().ok_or_else(|| Error::Provider(format!("it gave no {claim}")));
        // AD FS gives a single group without a list around it.
        let groups = &claims[&self.groups_claim];
        let groups = groups.as_array().into_iter().flatten().chain([groups]).filter_map(Value::as_str);
        Ok(ExternalIdentity {
            subject: format!("{} {}", text("iss")?, text("sub")?),
            name: text(&self.name_claim)?.into(),
            groups: groups.map(Into::into).collect(),
            refresh_token: refresh_token.map(|token| token.secret().clone()),
        })
    }
}

impl Anonymous {
    async fn openid(&self) -> Result<OpenId> {
        self.server.stored_providers().await?.openid.ok_or_else(|| Error::Missing("OpenID Connect".into()))
    }

    /// Where the provider sends people back to.
    async fn return_address(&self) -> Result<RedirectUrl> {
        let public_url = Settings::load(&self.server.db).await?.public_url;
        RedirectUrl::new(format!("{}/login/openid/return", public_url.trim_end_matches('/'))).map_err(refused)
    }

    /// Returns the provider's address to go to, and what the browser must bring back to [`Self::finish_openid`].
    pub async fn begin_openid(&self) -> Result<(String, String)> {
        let openid = self.openid().await?;
        let return_address = self.return_address().await?;
        let client = openid.client(&openid.discover().await?).set_redirect_uri(return_address).disable_openid_scope();
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (address, state, nonce) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(openid.scopes.split_whitespace().map(|scope| Scope::new(scope.into())))
            .set_pkce_challenge(challenge)
            .url();
        let exp = Time::now().plus_seconds(ATTEMPT_SECONDS).timestamp().as_second();
        let attempt = Attempt { state: state.into_secret(), nonce, verifier, exp };
        Ok((address.into(), self.sign("openid", &attempt)?))
    }

    /// Returns a token for [`Self::authenticate`].
    pub async fn finish_openid(&self, attempt: &str, state: &str, code: &str, client: IpAddr) -> Result<String> {
        let Some(attempt) = self.verified::<Attempt>("openid", attempt).ok().filter(|attempt| attempt.state == state)
        else {
            return Err(Error::Provider("this browser did not begin the login, or began it too long ago".into()));
        };
        let openid = self.openid().await?;
        let return_address = self.return_address().await?;
        let provider = openid.discover().await?;
        let exchanger = openid.client(&provider).set_redirect_uri(return_address);
        let exchange = exchanger.exchange_code(AuthorizationCode::new(code.into())).map_err(refused)?;
        let tokens = exchange.set_pkce_verifier(attempt.verifier).request_async(&send).await.map_err(refused)?;
        let claims = openid.claims(&provider, &tokens, &attempt.nonce).await?;
        let user_id = self.server.admit(Source::OpenId, openid.identity(&claims, tokens.refresh_token())?).await?;
        self.begin_login(user_id, client).await
    }
}
