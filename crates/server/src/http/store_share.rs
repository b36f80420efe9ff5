//! Gives each request a share of the store's connections.

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    middleware::Next,
    response::Response,
};
use futures_util::{StreamExt, stream};
use kwit_core::ClientId;
use kwit_engine::{ApiBudget, ConnectionShare};

/// A request is anonymous until it [claims](claim) a share.
pub async fn apply(request: Request, next: Next) -> Response {
    let (response, share) =
        ConnectionShare::begin_request(async { (next.run(request).await, ConnectionShare::current()) }).await;
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    // An export goes on reading the store while it is being sent.
    response.map(|body| {
        let mut chunks = body.into_data_stream();
        Body::from_stream(stream::poll_fn(move |task| {
            share.clone().apply_to_poll(|| chunks.poll_next_unpin(task))
        }))
    })
}

/// With no `client`, the request is the operator's.
pub fn claim(client: Option<ClientId>, budget: ApiBudget) {
    if budget == ApiBudget::Submit {
        ConnectionShare::Intake(client)
    } else {
        ConnectionShare::Requests(client)
    }
    .take_over();
}
