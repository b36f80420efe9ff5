//! The official receipts, written when they are asked for.

use jiff::{SignedDuration, Timestamp};

use super::auth::{ContextKind, Proof};
use super::crypto::sha256;
use super::invoice::Invoice;
use super::refusal::{Answer, refused};
use super::session::{Session, Standing};
use super::visit::Visit;
use super::{ids, links};
use crate::Effect;
use crate::error::Result;
use crate::store::Tx;
use crate::wire::{self, Reply};

const LINK_LIFE: SignedDuration = SignedDuration::from_hours(72);
const PAGE: u32 = 10_000;
/// A page's reference holds its session's id and, below that, its index.
const PAGE_BITS: u32 = 4;

pub(super) fn link(visit: &Visit, reference: &str) -> (String, Timestamp) {
    let until = visit.now + LINK_LIFE;
    (links::sign(visit, &format!("/storage/upo/{reference}"), until), visit.stamp(until))
}

/// The references of the pages of a session's UPO; none until the session has succeeded.
pub(super) fn pages(tx: &Tx, session: &Session, standing: &Standing) -> impl Iterator<Item = String> {
    let count = if standing.code == 200 { standing.successful.div_ceil(PAGE) } else { 0 };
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

pub(super) fn of_invoice(visit: &mut Visit) -> Answer {
    invoice_upo(visit, &Session::requested(visit)?, visit.target.ids[1])
}

pub(super) fn of_session(visit: &mut Visit) -> Answer {
    session_upo(visit, &Session::requested(visit)?, visit.target.ids[1])
}

pub(super) fn by_link(visit: &mut Visit) -> Answer {
    links::check(visit)?;
    if visit.faults.fires(&Effect::ExpireLink) {
        return Err(links::DENIED);
    }
    let reference = visit.target.ids[0];
    let session = linked_session(visit.tx, reference)?.ok_or(links::DENIED)?;
    if reference.contains("-EU-") {
        session_upo(visit, &session, reference)
    } else {
        invoice_upo(visit, &session, reference)
    }
}

/// An XML file with the hash that lets a client check it.
pub(super) fn file(bytes: Vec<u8>) -> Reply {
    let hash = sha256(&bytes);
    wire::with_header(wire::content(200, "application/xml", bytes), "x-ms-meta-hash", &hash)
}

fn invoice_upo(visit: &Visit, session: &Session, name: &str) -> Answer {
    let invoice = Invoice::find(visit.tx, name)?
        .filter(|invoice| invoice.session == session.id && invoice.final_at <= visit.now);
    let entry = invoice.as_ref().and_then(entry).ok_or(refused(21178))?;
    Ok(file((head(session, "") + &entry + FOOT).into_bytes()))
}

fn session_upo(visit: &Visit, session: &Session, reference: &str) -> Answer {
    let standing = session.standing(visit.tx, visit.now)?;
    let (_, page) = pages(visit.tx, session, &standing)
        .zip(0..)
        .find(|(page, _)| page == reference)
        .ok_or(refused(21178))?;
    let total = standing.successful;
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
    visit.tx.scan(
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
