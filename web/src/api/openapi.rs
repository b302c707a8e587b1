//! The OpenAPI document: the handlers' own entries, and what holds for all of them.

use std::sync::LazyLock;

use utoipa::openapi::extensions::ExtensionsBuilder;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, RefOr, ResponseBuilder, Server};

use super::{guarded, unguarded};
use crate::failure::Refusal;

static DOCUMENT: LazyLock<OpenApi> = LazyLock::new(describe);

/// The types that only a query or a refusal names. Those of bodies and replies are found from the handlers.
#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(Refusal, samovar_server::jobs::JobState)))]
struct OtherSchemas;

fn describe() -> OpenApi {
    let mut document = guarded().merge(unguarded::router()).into_openapi();
    document.merge(<OtherSchemas as utoipa::OpenApi>::openapi());
    document.info = Info::new("Samovar", env!("CARGO_PKG_VERSION"));
    document.security = Some(vec![SecurityRequirement::new("bearer", Vec::<String>::new())]);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let refusal = Content::new(Some(Ref::from_schema_name("Refusal")));
    let failure = ResponseBuilder::new().description("The cause").content("application/json", refusal);
    components.responses.insert("Failure".into(), failure.into());
    for (path, item) in &mut document.paths.paths {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.delete].into_iter().flatten() {
            operation.tags = Some(path.split('/').skip(1).take(1).map(String::from).collect());
            for response in operation.responses.responses.values_mut() {
                if let RefOr::T(response) = response {
                    response.description = "Done".into();
                }
            }
            operation.responses.responses.insert("default".into(), Ref::from_response_name("Failure").into());
        }
    }
    let others: Vec<&str> =
        crate::pages::routes().into_iter().chain(crate::outer_routes()).map(|(path, _)| path).collect();
    document.extensions = Some(ExtensionsBuilder::new().add("x-other-routes", others).build());
    document
}

pub(crate) fn document(prefix: &str) -> OpenApi {
    let mut document = DOCUMENT.clone();
    document.servers = Some(vec![Server::new(format!("{prefix}/api/v1"))]);
    document
}
