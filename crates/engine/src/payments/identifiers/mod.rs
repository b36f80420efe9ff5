//! One transfer for several purchases, under the network's collective identifier.
//!
//! `request` checks that they can be paid together, and `obtain` gets the identifier without making two.

mod obtain;
mod request;

use std::{collections::BTreeSet, ops::RangeInclusive};

use kwit_core::{Finding, Id, Sha256};
use kwit_store::{PaymentIdentifier, Tx};

use self::request::Request;
use super::{Payments, copies, netting};
use crate::{Added, Error, Result, TenantScope};

enum Start {
    /// The same request was answered, and its invoices have been marked as paid since.
    Paid(Box<PaymentIdentifier>),
    Open(Request),
}

impl Payments<'_> {
    /// The same invoices with the same amounts always get the same identifier.
    pub async fn identifier(self, ids: Vec<Id>) -> Result<Added<PaymentIdentifier>> {
        let (engine, tenant) = (self.engine, self.tenant.clone());
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        let sizes = engine.identifier_network()?.1.sizes();
        request::check_count(ids.len(), &sizes)?;
        let named = Sha256::of(ids.iter().map(Id::to_string).collect::<String>().as_bytes());
        let request = match engine.write(move |_, tx| start(tx, &tenant, &ids, named, &sizes)).await? {
            Start::Paid(item) => return Ok(Added { item: *item, is_new: false }),
            Start::Open(request) => request,
        };
        let Added { item: identifier, is_new } = Box::pin(engine.obtain_identifier(&request)).await?;

        let fingerprint = request.fingerprint();
        let mut answer = request.answer(&identifier);
        let saved = engine.write(move |_, tx| {
            tx.lock_inbox(&answer.client)?;
            let ids: Vec<_> = answer.invoices.iter().map(|it| it.id).collect();
            if let [other, ..] = &tx.identifiers_of(&ids, &identifier)?[..] {
                let message =
                    format!("some of its invoices are also in {other}; make only one of the two transfers");
                answer.warnings.insert(0, Finding::warning("in-identifier", message));
            }
            tx.save_identifier(fingerprint, named, &answer)?
                .then_some(answer)
                .ok_or(Error::NotFound("invoice"))
        });
        Ok(Added { item: saved.await?, is_new })
    }
}

/// Works out the request and records it, before anything is asked of the network.
fn start(
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    ids: &[Id],
    named: Sha256,
    sizes: &RangeInclusive<usize>,
) -> Result<Start> {
    let owners = tx.owners_of_received(ids)?;
    if owners.len() < ids.len() || !owners.values().all(|client| tenant.covers(client)) {
        return Err(Error::NotFound("invoice among those named: give ids from the payment list"));
    }
    let clients = Vec::from_iter(BTreeSet::from_iter(owners.values()));
    let [client] = clients[..] else {
        return Err(Error::invalid(
            "mixed-clients",
            "The invoices belong to several clients, and a transfer to one.",
        ));
    };
    tx.lock_inbox(client)?;
    let documents = tx.related_documents(ids)?;
    let are_paid = documents.iter().all(|it| it.invoice.marks.paid || !owners.contains_key(&it.invoice.id));
    if are_paid && let Some(mut earlier) = tx.identifier_named(named)? {
        let it = &mut earlier.transfer;
        (it.title, it.split_title, it.vat_transfer) = (None, None, None);
        earlier.warnings =
            vec![Finding::warning("already-paid", "its invoices are marked as paid, so it has no title")];
        return Ok(Start::Paid(Box::new(earlier)));
    }
    let bills = copies::bills(&documents);
    let purchases = netting::purchases(&bills);
    let request = Request::of(ids, &documents, &purchases, sizes)?;
    // Its answer shows the corrections as netted, just as the list does.
    tx.relist(&documents, &purchases.iter().map(|it| it.payment()).collect::<Vec<_>>())?;
    tx.add_identifier_request(client, request.fingerprint())?;
    Ok(Start::Open(request))
}
