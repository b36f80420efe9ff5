//! Kwit's HTTP API and console.
//!
//! `routes` has one file for each resource, and each handler is a call to the engine. `http` holds
//! what they share: who is calling, reading a request, and problems. `reference` describes the
//! routes, for programs and for people.

#[macro_use]
mod http;
mod console;
mod reference;
mod routes;

use std::{io, ops::Deref, sync::Arc};

use axum::{Router, middleware};
use kwit_engine::Engine;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::http::{ApiError, shares::Shares};

/// What an operator can tune.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Whether each client's calls are limited.
    pub budgets: bool,
}

/// Serves until `stop`, and then gives the calls under way a few seconds to finish.
pub async fn serve(
    engine: Engine,
    settings: Settings,
    listener: TcpListener,
    stop: CancellationToken,
) -> io::Result<()> {
    let app = App(Arc::new(Shared { engine, settings, stop: stop.clone(), shares: Shares::default() }));
    http::connections::accept(listener, router(app), stop).await;
    Ok(())
}

fn router(app: App) -> Router {
    let (api, description) = routes::all().split_for_parts();
    api.with_state(app.clone())
        .merge(reference::router(description, &app.engine))
        .method_not_allowed_fallback(async || ApiError::wrong_method())
        .merge(console::router(app))
        .fallback(async || ApiError::no_route())
        .layer(middleware::from_fn(http::shares::hold_seats))
        .layer(middleware::from_fn(http::observe))
}

/// What every handler can reach.
#[derive(Clone)]
struct App(Arc<Shared>);

struct Shared {
    engine: Engine,
    settings: Settings,
    stop: CancellationToken,
    shares: Shares,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}
