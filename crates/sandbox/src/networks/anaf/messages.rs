//! The status and the download of one upload.

use jiff::SignedDuration;

use super::handler::{Handler, number};
use super::oauth::Login;
use super::reply::{self, DECLARATION, HandlerResult, escape, refuse};
use super::upload::reason;
use super::{AnafEffect, AnafOutcome, archive, limiter};
use crate::moment::Moment;
use crate::wire;

pub(super) const KEPT: SignedDuration = SignedDuration::from_hours(60 * 24);

pub(super) fn status(handler: &mut Handler, login: &Login) -> HandlerResult {
    let [index] = handler.required(["id_incarcare"], "Parametrul id_incarcare este obligatoriu")?;
    if number(&index).is_none() {
        return refuse(format!("Id_incarcare introdus= {index} nu este un numar intreg"));
    }
    let Some(record) = handler.requested_upload.take() else {
        return refuse(format!("Nu exista factura cu id_incarcare= {index}"));
    };
    if !handler.has_right(login, &record.upload.cif) {
        return refuse(format!("Nu aveti dreptul de inteorgare pentru id_incarcare= {index}"));
    }
    let text = "S-au facut deja 100 descarcari de mesaj in cursul zilei";
    limiter::count_daily(handler, &format!("status {}", record.id), 100, text)?;
    Ok(reply::status(Ok(match record.upload.outcome {
        _ if handler.now < record.upload.final_at.into() => ("in prelucrare", None),
        AnafOutcome::Filed => ("ok", Some(record.download_id())),
        AnafOutcome::NotTakenIn => ("XML cu erori nepreluat de sistem", None),
        _ => ("nok", Some(record.download_id())),
    })))
}

pub(super) fn download(handler: &mut Handler, login: &Login) -> HandlerResult {
    let [id] = handler.required(["id"], "Parametrul id este obligatoriu")?;
    if number(&id).is_none() {
        return refuse(format!("Id descarcare introdus= {id} nu este un numar intreg"));
    }
    let ready = handler.requested_upload.take().filter(|record| {
        Moment::from(record.upload.final_at) <= handler.now
            && record.upload.outcome != AnafOutcome::NotTakenIn
    });
    let Some(record) = ready else {
        return refuse(format!("Pentru id={id} nu exista inregistrata nici o factura"));
    };
    let upload = &record.upload;
    let buyer =
        upload.buyer_cif.as_ref().filter(|cif| upload.outcome == AnafOutcome::Filed && login.covers(cif));
    if !handler.has_right(login, buyer.unwrap_or(&upload.cif)) {
        return refuse("Nu aveti dreptul sa descarcati acesta factura");
    }
    if Moment::from(upload.taken_at) + KEPT <= handler.now || handler.faults.fires(&AnafEffect::FileExpired) {
        return refuse("Fisierul nu mai poate fi descarcat pentru ca a trecut perioada de 60 de zile");
    }
    let text = "S-au facut deja 10 descarcari de mesaj in cursul zilei";
    limiter::count_daily(handler, &format!("download {}", record.id), 10, text)?;

    let content = match reason(handler.tx, &upload.outcome)? {
        Some(reason) => format!(
            "{DECLARATION}\n<header xmlns=\"mfp:anaf:dgti:efactura:mesajEroriFactuta:v1\" Index_incarcare=\"{}\" \
             Cif_emitent=\"{}\">\n    <Error errorMessage=\"{}\"/>\n</header>",
            upload.index,
            upload.cif,
            escape(&reason)
        )
        .into_bytes(),
        None => {
            let mut body: Vec<u8> =
                handler.tx.value("SELECT body FROM anaf_bodies WHERE upload = ?", [record.id])?.unwrap_or_default();
            if handler.faults.fires(&AnafEffect::RewrittenCopy) {
                body.extend(b"\r\n<!-- copie -->");
            }
            body
        }
    };
    Ok(wire::content(200, "application/zip", archive::seal(handler.tx, upload.index, &content)?))
}
