//! Who can be reached through Peppol.

use axum::{Json, extract::State};
use kwit_core::{Channel, connector::Participant};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Lookup, Owing},
        query::{OfClient, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_participant))
}

/// Look a buyer up in Peppol
///
/// A client may ask 30 times a minute and 300 times an hour. An answer that is stored costs nothing.
#[utoipa::path(
    get, path = "/peppol/participants/{id}", tag = "Taking invoices", security(("key" = ["read"])),
    params(("id" = String, Path, description = "A scheme and a value.", example = "0088:1234567890128"), OfClient),
    responses(
        (status = 200, description = "The directory's answer, also for a buyer who is not registered.", body = Participant),
        (status = 422, description = "It is not a Peppol id."),
        (status = 503, description = "No answer that can be trusted was had, so nothing is known of the buyer."),
    ),
)]
async fn get_participant(
    State(app): State<App>,
    caller: Owing<Lookup>,
    PathId(id): PathId<String>,
) -> Reply<Json<Participant>> {
    if let Some(known) = app.engine.known_participant(Channel::Peppol, &id).await? {
        return Ok(Json(known));
    }
    caller.pay(&app).await?;
    Ok(Json(app.engine.look_up(Channel::Peppol, &id).await?))
}
