//! Alert channels, and the alerts that went to them.

use axum::Json;
use samovar_server::alerts::{Alert, Channel};
use samovar_server::subjects::Alerts;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Name;
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_channels, save_channel, delete_channel))
        .routes(routes!(test_channel))
        .routes(routes!(list_alerts))
}

#[derive(Serialize, ToSchema)]
struct ChannelList {
    channels: Vec<Channel>,
}

#[derive(Serialize, ToSchema)]
struct AlertList {
    alerts: Vec<Alert>,
}

/// The alert channels
#[utoipa::path(get, path = "/channels", responses((status = OK, body = ChannelList)))]
async fn list_channels(Caller(alerts): Caller<Alerts>) -> Reply<Json<ChannelList>> {
    Ok(Json(ChannelList { channels: alerts.channels().await? }))
}

/// Make or replace an alert channel
#[utoipa::path(put, path = "/channels", request_body = Channel, responses((status = OK, body = Done)))]
async fn save_channel(Caller(alerts): Caller<Alerts>, Body(channel): Body<Channel>) -> Reply<Json<Done>> {
    alerts.save_channel(channel).await?;
    Ok(Json(Done {}))
}

/// Delete an alert channel
#[utoipa::path(delete, path = "/channels", params(Name), responses((status = OK, body = Done)))]
async fn delete_channel(Caller(alerts): Caller<Alerts>, Query(old): Query<Name>) -> Reply<Json<Done>> {
    alerts.delete_channel(&old.name).await?;
    Ok(Json(Done {}))
}

/// Send a test message
#[utoipa::path(post, path = "/channels/test", request_body = Name, responses((status = OK, body = Done)))]
async fn test_channel(Caller(alerts): Caller<Alerts>, Body(channel): Body<Name>) -> Reply<Json<Done>> {
    alerts.test_channel(&channel.name).await?;
    Ok(Json(Done {}))
}

/// The latest alerts, and what became of them
#[utoipa::path(get, path = "/alerts", responses((status = OK, body = AlertList)))]
async fn list_alerts(Caller(alerts): Caller<Alerts>) -> Reply<Json<AlertList>> {
    Ok(Json(AlertList { alerts: alerts.alerts().await? }))
}
