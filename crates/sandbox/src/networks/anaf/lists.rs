//! The two lists of messages. An entry appears once its upload has a verdict.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::handler::{Handler, number};
use super::messages::KEPT;
use super::oauth::Login;
use super::reply::{AnafRefusal, HandlerResult, minute, refuse, second};
use super::upload::Record;
use super::{AnafOutcome, AnafUpload, limiter};
use crate::moment::Moment;
use crate::{Effect, wire};

const PAGE: usize = 500;
const SERIAL: &str = "5A4DB0C5";

pub(super) fn simple(handler: &mut Handler, login: &Login) -> HandlerResult {
    let [days, cif] = handler.required(["zile", "cif"], "Parametrii zile si cif sunt obligatorii")?;
    if number(&cif).is_none() {
        return refuse(format!("CIF introdus= {cif} nu este un numar"));
    }
    let days = match days.parse::<i64>() {
        Ok(days @ 1..=60) => days,
        Ok(_) => return refuse("Numarul de zile trebuie sa fie intre 1 si 60"),
        Err(_) => return refuse(format!("Numarul de zile introdus= {days} nu este un numar intreg")),
    };
    let end = handler.reported_time(handler.now);
    let entries = entries(handler, login, &cif, end + SignedDuration::from_hours(-24 * days), end, 1500)?;
    match entries.len() {
        0 => refuse(format!("Nu exista mesaje in ultimele {days} zile")),
        1..=PAGE => {
            let title = format!("Lista Mesaje disponibile din ultimele {days} zile");
            Ok(wire::json(200, json!({"mesaje": entries, "serial": SERIAL, "cui": cif, "titlu": title})))
        }
        _ => refuse(
            "Lista de mesaje este mai mare decat numarul de 500 elemente permise in pagina. \
             Folositi endpoint-ul cu paginatie.",
        ),
    }
}

pub(super) fn paged(handler: &mut Handler, login: &Login) -> HandlerResult {
    let missing = "Parametrii startTime, endTime, cif si pagina sunt obligatorii";
    let [start, end, cif, page] = handler.required(["startTime", "endTime", "cif", "pagina"], missing)?;
    let read = |label: &str, text: &str| match number(text) {
        Some(value @ 1..) => Ok(value),
        _ => refuse(format!("{label} {text} nu este un numar sau nu are o valoare acceptata de sistem")),
    };
    read("CIF introdus=", &cif)?;
    let (start, end) = (Moment(read("startTime =", &start)?), Moment(read("endTime =", &end)?));
    let page = usize::try_from(read("pagina =", &page)?).unwrap_or(usize::MAX);
    let (now, from, to) = (handler.reported_time(handler.now), second(start), second(end));
    if start + KEPT < now {
        return refuse(format!(
            "startTime = {from} nu poate fi mai vechi de 60 de zile fata de momentul requestului"
        ));
    } else if end <= start {
        return refuse(format!("endTime = {to} nu poate fi <= startTime = {from}"));
    } else if end > now {
        return refuse(format!("endTime = {to} nu poate in viitor fata de momentul requestului"));
    }
    let entries = entries(handler, login, &cif, start, end, 100_000)?;
    let pages = entries.len().div_ceil(PAGE);
    let shown = match entries.chunks(PAGE).nth(page - 1) {
        Some(shown) => shown,
        None if pages == 0 => return refuse("Nu exista mesaje in intervalul selectat"),
        None => {
            return refuse(format!(
                "Pagina solicitata {page} este mai mare decat numarul toatal de pagini {pages}"
            ));
        }
    };
    let list = json!({
        "mesaje": shown,
        "numar_inregistrari_in_pagina": shown.len(),
        "numar_total_inregistrari_per_pagina": PAGE,
        "numar_total_inregistrari": entries.len(),
        "numar_total_pagini": pages,
        "index_pagina_curenta": page,
        "serial": SERIAL,
        "cui": cif,
        "titlu": format!("Lista Mesaje disponibile din intervalul {from} - {to}"),
    });
    Ok(wire::json(200, list))
}

/// `start` and `end` are by ANAF's clock.
fn entries(
    handler: &mut Handler,
    login: &Login,
    cif: &str,
    start: Moment,
    end: Moment,
    a_day: u32,
) -> Result<Vec<Value>, AnafRefusal> {
    let filter = handler.request.parameter("filtru");
    if filter.as_deref().is_some_and(|filter| !["E", "T", "P", "R"].contains(&filter)) {
        return refuse("Valorile acceptate pentru parametrul filtru sunt E, T, P sau R");
    }
    if !handler.has_right(login, cif) {
        return refuse(format!("Nu aveti drept in SPV pentru CIF={cif}"));
    }
    let text =
        format!("S-au facut deja {a_day} interogari de lista mesaje de catre utilizator in cursul zilei");
    limiter::count_daily(handler, &format!("{} {cif}", handler.request.path), a_day, &text)?;
    if handler.faults.fires(&Effect::ListEmpty) {
        return Ok(Vec::new());
    }
    let lag = handler.faults.fire(|effect| match effect {
        Effect::ListLags { by } => Some(*by),
        _ => None,
    });
    let skew = SignedDuration::from_millis(handler.reported_time(handler.now).0 - handler.now.0);
    let records: Vec<Record> = handler.tx.records(
        "SELECT record FROM anaf_uploads WHERE (cif = ?1 OR buyer = ?1) AND final_at BETWEEN ?2 AND ?3
         ORDER BY final_at, id",
        (cif, start + -skew, (end + -skew).min(handler.now + -lag.unwrap_or_default())),
    )?;
    let entries = records.iter().filter_map(|record| {
        let (letter, kind, details) = describe(&record.upload, cif)?;
        filter.as_deref().is_none_or(|filter| filter == letter).then(|| {
            json!({
                "data_creare": minute(handler.reported_time(record.upload.final_at.into())),
                "cif": cif,
                "id_solicitare": record.upload.index.to_string(),
                "detalii": details,
                "tip": kind,
                "id": record.download_id().to_string(),
            })
        })
    });
    Ok(entries.collect())
}

/// Its filter, `tip` and `detalii` in the list of `cif`.
fn describe(upload: &AnafUpload, cif: &str) -> Option<(&'static str, &'static str, String)> {
    let (index, own) = (upload.index, upload.cif == cif);
    let buyer = upload.buyer_cif.as_deref().unwrap_or("0");
    let invoice = format!(
        "Factura cu id_incarcare={index} emisa de cif_emitent={} pentru cif_beneficiar={buyer}",
        upload.cif
    );
    Some(match upload.outcome {
        AnafOutcome::Filed if upload.standard == "RASP" => {
            ("R", "MESAJ CUMPARATOR TRANSMIS", format!("Mesaj cu id_incarcare={index}"))
        }
        AnafOutcome::Filed if own => ("T", "FACTURA TRIMISA", invoice),
        AnafOutcome::Filed => ("P", "FACTURA PRIMITA", invoice),
        AnafOutcome::Duplicate { .. } | AnafOutcome::Invalid { .. } if own => {
            let details =
                format!("Erori de validare identificate la factura primita cu id_incarcare={index}");
            ("E", "ERORI FACTURA", details)
        }
        _ => return None,
    })
}
