//! The official receipts, written when they are asked for.

use jiff::{SignedDuration, Timestamp};

use super::auth::{ContextKind, Proof};
use super::crypto::sha256;
use super::handler::Handler;
use super::invoice::Invoice;
use super::refusal::{HandlerResult, refused};
use super::session::{Session, SessionProgress};
use super::{KsefEffect, ids, links};
use crate::error::Result;
use crate::store::Tx;
use crate::wire::{self, Reply};

const LINK_LIFE: SignedDuration = SignedDuration::from_hours(72);
const PAGE: u32 = 10_000;
/// A page's reference holds its session's id and, below that, its index.
const PAGE_BITS: u32 = 4;

pub(super) fn link(handler: &Handler, reference: &str) -> (String, Timestamp) {
    let until = handler.now + LINK_LIFE;
    (links::sign(handler, &format!("/storage/upo/{reference}"), until), handler.reported_time(until))
}

/// The references of the pages of a session's UPO; none until the session has succeeded.
pub(super) fn pages(tx: &Tx, session: &Session, progress: &SessionProgress) -> impl Iterator<Item = String> {
    let count = if progress.code == 200 { progress.successful.div_ceil(PAGE) } else { 0 };
    (0..count)
        .map(|page| ids::reference(tx, "EU", session.created, session.id << PAGE_BITS | i64::from(page)))
}

pub(super) fn linked_session(tx: &Tx, reference: &str) -> Result<Option<Session>> {
    match (Invoice::find(tx, reference)?, ids::row(reference)) {
        (Some(invoice), _) => Session::get(tx, invoice.session),
        (None, Some(row)) => Session::get(tx, row >> PAGE_BITS),
        (None, None) => Ok(None),
    }
}

pub(super) fn of_invoice(handler: &mut Handler) -> HandlerResult {
    invoice_upo(handler, &Session::requested(handler)?, handler.target.ids[1])
}

pub(super) fn of_session(handler: &mut Handler) -> HandlerResult {
    session_upo(handler, &Session::requested(handler)?, handler.target.ids[1])
}

pub(super) fn by_link(handler: &mut Handler) -> HandlerResult {
    links::check(handler)?;
    if handler.faults.fires(&KsefEffect::ExpireLink) {
        return Err(links::DENIED);
    }
    let reference = handler.target.ids[0];
    let session = linked_session(handler.tx, reference)?.ok_or(links::DENIED)?;
    if reference.contains("-EU-") {
        session_upo(handler, &session, reference)
    } else {
        invoice_upo(handler, &session, reference)
    }
}

/// An XML file with the hash that lets a client check it.
pub(super) fn file(bytes: Vec<u8>) -> Reply {
    let hash = sha256(&bytes);
    wire::with_header(wire::content(200, "application/xml", bytes), "x-ms-meta-hash", &hash)
}

fn invoice_upo(handler: &Handler, session: &Session, name: &str) -> HandlerResult {
    let invoice = Invoice::find(handler.tx, name)?
        .filter(|invoice| invoice.session == session.id && invoice.final_at <= handler.now);
    let entry = invoice.as_ref().and_then(entry).ok_or(refused(21178))?;
    Ok(file((head(session, "") + &entry + FOOT).into_bytes()))
}

fn session_upo(handler: &Handler, session: &Session, reference: &str) -> HandlerResult {
    let progress = session.progress(handler.tx, handler.now)?;
    let (_, page) = pages(handler.tx, session, &progress)
        .zip(0..)
        .find(|(page, _)| page == reference)
        .ok_or(refused(21178))?;
    let total = progress.successful;
    let paging = format!(
        "  <OpisPotwierdzenia>
    <Strona>{}</Strona>
    <LiczbaStron>{}</LiczbaStron>
    <ZakresDokumentowOd>{}</ZakresDokumentowOd>
    <ZakresDokumentowDo>{}</ZakresDokumentowDo>
    <CalkowitaLiczbaDokumentow>{total}</CalkowitaLiczbaDokumentow>
  </OpisPotwierdzenia>
",
        page + 1,
        total.div_ceil(PAGE),
        page * PAGE + 1,
        total.min((page + 1) * PAGE),
    );
    let mut xml = head(session, &paging);
    handler.tx.scan(
        "SELECT record FROM ksef_invoices WHERE session = ? AND shown = 200 ORDER BY id LIMIT ? OFFSET ?",
        (session.id, PAGE, page * PAGE),
        |invoice: Invoice| {
            xml.extend(entry(&invoice));
            Ok(true)
        },
    )?;
    Ok(file((xml + FOOT).into_bytes()))
}

const FOOT: &str = "</Potwierdzenie>\n";

fn head(session: &Session, paging: &str) -> String {
    let context_tag = match session.context.kind {
        ContextKind::Nip => "Nip",
        ContextKind::InternalId => "IdWewnetrzny",
        ContextKind::NipVatUe => "IdZlozonyVatUE",
        ContextKind::PeppolId => "IdDostawcyUslugPeppol",
    };
    let (proof_tag, proof) = match &session.proof {
        Proof::Token { reference } => ("NumerReferencyjnyTokenaKSeF", reference),
        Proof::Signature { document_hash, .. } => ("SkrotDokumentuUwierzytelniajacego", document_hash),
    };
    let (reference, context, variant) =
        (&session.reference, escape(&session.context.value), session.form.variant());
    format!(
        r#"<?xml version="1.0" encoding="utf-8"?>
<!-- Made by the Kwit sandbox. It has no legal effect. -->
<Potwierdzenie xmlns="http://upo.schematy.mf.gov.pl/KSeF/v4-3">
  <NazwaPodmiotuPrzyjmujacego>Ministerstwo Finansów</NazwaPodmiotuPrzyjmujacego>
  <NumerReferencyjnySesji>{reference}</NumerReferencyjnySesji>
  <Uwierzytelnienie>
    <IdKontekstu><{context_tag}>{context}</{context_tag}></IdKontekstu>
    <{proof_tag}>{proof}</{proof_tag}>
  </Uwierzytelnienie>
{paging}  <NazwaStrukturyLogicznej>Schemat_FA({variant})_v1-0E.xsd</NazwaStrukturyLogicznej>
  <KodFormularza>FA ({variant})</KodFormularza>
"#
    )
}

/// Its times are never skewed, so that a receipt has the same bytes whenever it is fetched.
fn entry(invoice: &Invoice) -> Option<String> {
    let (ksef_number, facts) = invoice.filed()?;
    Some(format!(
        "  <Dokument>
    <NipSprzedawcy>{}</NipSprzedawcy>
    <NumerKSeFDokumentu>{ksef_number}</NumerKSeFDokumentu>
    <NumerFaktury>{}</NumerFaktury>
    <DataWystawieniaFaktury>{}</DataWystawieniaFaktury>
    <DataPrzeslaniaDokumentu>{}</DataPrzeslaniaDokumentu>
    <DataNadaniaNumeruKSeF>{}</DataNadaniaNumeruKSeF>
    <SkrotDokumentu>{}</SkrotDokumentu>
    <TrybWysylki>{}</TrybWysylki>
  </Dokument>
",
        facts.seller,
        escape(&facts.number),
        facts.issued,
        invoice.sent.timestamp(),
        invoice.final_at.timestamp(),
        invoice.hash,
        invoice.mode(),
    ))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
