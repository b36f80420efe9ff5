//! The shapes of ANAF's answers. Most refusals come with status 200.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::error::Error;
use crate::moment::Moment;
use crate::wire::{self, Reply};

pub(super) const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;

pub(super) type HandlerResult = Result<Reply, AnafRefusal>;

pub(super) enum AnafRefusal {
    /// Status 200, in the shape of the route.
    Text(String),
    BadRequest(&'static str),
    Forbidden,
    Throttled {
        retry_after: Option<u32>,
    },
    Sandbox(Error),
}

impl From<Error> for AnafRefusal {
    fn from(error: Error) -> Self {
        Self::Sandbox(error)
    }
}

pub(super) fn refuse<T>(text: impl Into<String>) -> Result<T, AnafRefusal> {
    Err(AnafRefusal::Text(text.into()))
}

fn zone() -> TimeZone {
    TimeZone::get("Europe/Bucharest").unwrap_or(TimeZone::UTC)
}

pub(super) fn bucharest(moment: Moment) -> DateTime {
    zone().to_datetime(moment.timestamp())
}

pub(super) fn end_of_day(moment: Moment) -> Moment {
    zone().to_timestamp(bucharest(moment).date().to_datetime(Time::MAX)).map_or(moment, Moment::from)
}

pub(super) fn minute(moment: Moment) -> String {
    bucharest(moment).strftime("%Y%m%d%H%M").to_string()
}

pub(super) fn second(moment: Moment) -> String {
    bucharest(moment).strftime("%d-%m-%Y %H:%M:%S").to_string()
}

pub(super) fn escape(text: &str) -> String {
    let legal = text.replace(|c: char| c.is_control(), " ");
    legal.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

pub(super) fn upload(now: Moment, result: Result<i64, &str>) -> Reply {
    let start = format!(r#"xmlns="mfp:anaf:dgti:spv:respUploadFisier:v1" dateResponse="{}""#, minute(now));
    match result {
        Ok(index) => header(&format!(r#"{start} ExecutionStatus="0" index_incarcare="{index}""#), None),
        Err(text) => header(&format!(r#"{start} ExecutionStatus="1""#), Some(text)),
    }
}

pub(super) fn status(result: Result<(&str, Option<i64>), &str>) -> Reply {
    let start = r#"xmlns="mfp:anaf:dgti:efactura:stareMesajFactura:v1""#;
    match result {
        Ok((state, Some(id))) => header(&format!(r#"{start} stare="{state}" id_descarcare="{id}""#), None),
        Ok((state, None)) => header(&format!(r#"{start} stare="{state}""#), None),
        Err(text) => header(start, Some(text)),
    }
}

fn header(attributes: &str, error: Option<&str>) -> Reply {
    let end = match error {
        Some(text) => format!(">\r\n    <Errors errorMessage=\"{}\"/>\r\n</header>", escape(text)),
        None => "/>".to_owned(),
    };
    wire::content(200, "application/xml", format!("{DECLARATION}\r\n<header {attributes}{end}"))
}

pub(super) fn http_error(now: Moment, status: u16, message: &str) -> Reply {
    let error = wire::empty(status).status().canonical_reason();
    wire::json(
        status,
        json!({"timestamp": second(now), "status": status, "error": error, "message": message}),
    )
}
