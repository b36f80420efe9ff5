//! The API, one file for each resource. A handler's attribute is its entry in the OpenAPI
//! document; `reference` adds the errors that all routes have in common.

mod bulk;
mod care;
mod clients;
mod copies;
mod credentials;
mod decisions;
mod enrollment;
mod events;
mod exports;
mod files;
mod folders;
mod health;
mod inbox;
mod inbox_files;
mod inbox_intake;
mod inbox_sync;
mod intake;
mod invoices;
mod keys;
mod leaving;
mod logos;
mod metrics;
mod month_end;
mod participants;
mod payments;
mod register;
mod responses;
mod status;
mod stripe;
mod webhooks;

use axum::{Json, http::StatusCode};
use kwit_engine::Added;
use utoipa_axum::router::OpenApiRouter;

use crate::{App, http::Reply};

type Routes = OpenApiRouter<App>;
type Created<T> = Reply<(StatusCode, Json<T>)>;

/// 201 for what is new, and 200 for what was there already.
fn added<T>(Added { item, is_new }: Added<T>) -> Created<T> {
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(item)))
}

pub fn all() -> Routes {
    let resources = [
        intake::routes(),
        bulk::routes(),
        invoices::routes(),
        files::routes(),
        inbox::routes(),
        inbox_files::routes(),
        inbox_intake::routes(),
        inbox_sync::routes(),
        responses::routes(),
        copies::routes(),
        decisions::routes(),
        status::routes(),
        participants::routes(),
        care::routes(),
        events::routes(),
        clients::routes(),
        logos::routes(),
        credentials::routes(),
        enrollment::routes(),
        keys::routes(),
        webhooks::routes(),
        stripe::routes(),
        exports::routes(),
        register::routes(),
        month_end::routes(),
        payments::routes(),
        folders::routes(),
        leaving::routes(),
        metrics::routes(),
        health::routes(),
    ];
    resources.into_iter().fold(Routes::new(), Routes::merge)
}
