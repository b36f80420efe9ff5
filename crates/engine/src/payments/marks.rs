//! Marking received invoices, and what a mark of `paid` means for their corrections and copies.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{Amount, ClientId, Id};
use kwit_store::{InboxFilter, Marks, Paging, PayableDocument, ReceivedInvoice, Tx};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Payments, copies, netting};
use crate::{Error, NewMarks, Result, TenantScope, null_as_default};

const MOST_IDS: usize = 10_000;
const IDS_QUOTED: usize = 20;
const MATCHES_A_TRANSACTION: u32 = 200;

/// The same marks for many received invoices. What is left out stays, and `null` clears.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkMarks {
    /// At most 10,000. They are marked all together or not at all.
    #[serde(default)]
    pub ids: Vec<Id>,
    /// In place of `ids`: exactly those of one client's invoices that match the query's filters.
    #[serde(default)]
    pub all: bool,
    /// Mark no copy along with them, and let a correction that is not named stay open. Give the `settles` that
    /// were paid as `ids`.
    #[serde(default)]
    pub exact: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub booked: Option<bool>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub paid: Option<bool>,
    /// At most 500 characters.
    #[serde(default, deserialize_with = "null_as_default")]
    pub note: Option<String>,
}

/// What a bulk marking has done.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Marked {
    /// How many of those that were named or matched have the marks now.
    pub marked: usize,
    /// Corrections and copies whose `paid` has changed along with them.
    pub also_marked: Vec<Id>,
    /// Ids that name no received invoice.
    pub not_found: Vec<Id>,
}

impl Payments<'_> {
    /// `filter` counts only with `all`.
    pub async fn mark(self, new: BulkMarks, filter: InboxFilter) -> Result<Marked> {
        let BulkMarks { ids, all, exact, booked, paid, note } = new;
        let marks = NewMarks { booked, paid, note }.checked()?;
        let invalid = |message: &str| Err(Error::invalid("invalid-request", message));
        if (booked, paid, &marks.note) == (None, None, &None) {
            return invalid("Give `booked`, `paid` or `note`.");
        }
        let client = self.tenant.narrow(filter.client.clone())?;
        let tenant = self.tenant.acting_for(client.as_ref());
        match (all, ids.len(), client) {
            (true, 0, Some(client)) => self.mark_matches(client, filter, marks).await,
            (true, 0, None) => invalid("Name the client whose invoices are all to be marked."),
            (false, 1.., _) if filter.narrows_a_client() => {
                invalid("Filters choose invoices only with `all`.")
            }
            (false, 1..=MOST_IDS, _) => {
                self.engine.write(move |_, tx| mark(tx, &tenant, ids, &marks, exact)).await
            }
            (false, 1.., _) => invalid("At most 10,000 invoices can be named at once."),
            _ => invalid("Give either `ids` or `all`."),
        }
    }

    /// A page at a time, so after a failure the same request does the rest.
    async fn mark_matches(self, client: ClientId, filter: InboxFilter, marks: NewMarks) -> Result<Marked> {
        let named = client.clone();
        self.engine.read(move |_, tx| tx.client(&named)?.ok_or(Error::UnknownClient(named))).await?;
        let (tenant, mut paging, mut marked) =
            (TenantScope::Client(client), Paging::first(MATCHES_A_TRANSACTION), 0);
        loop {
            let page = self.engine.inbox(&tenant).list(filter.clone(), paging.clone()).await?;
            let (ids, tenant, marks) =
                (page.items.iter().map(|it| it.id).collect(), tenant.clone(), marks.clone());
            marked += self.engine.write(move |_, tx| mark(tx, &tenant, ids, &marks, true)).await?.marked;
            paging.cursor = page.next;
            if paging.cursor.is_none() {
                return Ok(Marked { marked, ..Marked::default() });
            }
        }
    }
}

pub(crate) fn mark(
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    ids: Vec<Id>,
    new: &NewMarks,
    exact: bool,
) -> Result<Marked> {
    let mut owners = tx.owners_of_received(&ids)?;
    owners.retain(|_, client| tenant.covers(client));
    for client in BTreeSet::from_iter(owners.values()) {
        tx.lock_inbox(client)?;
    }
    let found: Vec<_> = owners.keys().copied().collect();
    tx.save_notes(&found, new.booked, new.note.as_deref())?;
    let also_marked = new.paid.map(|paid| set_paid(tx, &found, paid, exact)).transpose()?.unwrap_or_default();
    let not_found = ids.into_iter().filter(|id| !owners.contains_key(id)).collect();
    Ok(Marked { marked: found.len(), also_marked, not_found })
}

/// Gives the others whose mark has changed. The clients' inboxes must be locked.
pub(crate) fn set_paid(tx: &mut Tx<'_>, ids: &[Id], paid: bool, exact: bool) -> Result<Vec<Id>> {
    let (documents, named) = (tx.related_documents(ids)?, BTreeSet::from_iter(ids.iter().copied()));
    let changed =
        if paid { pay(tx, &documents, &named, exact)? } else { take_back(tx, &documents, &named, exact)? };
    Ok(changed.difference(&named).copied().collect())
}

/// Whoever pays a purchase pays its balance, so its head is marked together with all that was netted. Any other
/// bill is marked alone: an invoice that was paid before a correction took it to zero is then owed back.
fn pay(
    tx: &mut Tx<'_>,
    documents: &[PayableDocument],
    named: &BTreeSet<Id>,
    exact: bool,
) -> Result<BTreeSet<Id>> {
    // A correction that has come since the list last showed its original was in nobody's transfer.
    let listed: BTreeSet<_> = documents.iter().filter(|it| it.is_listed).map(|it| it.invoice.id).collect();
    let is_late = |it: &PayableDocument| {
        let mut originals = it.invoice.particulars.corrects.iter().filter_map(|original| original.id);
        !it.is_listed && !named.contains(&it.invoice.id) && originals.any(|id| listed.contains(&id))
    };
    let bills = copies::bills(documents.iter().filter(|it| !is_late(it)));
    let newly = documents.iter().map(|it| &it.invoice).filter(|it| !it.marks.paid && named.contains(&it.id));
    let mut paid_with: BTreeMap<Id, Id> = newly.map(|it| (it.id, it.id)).collect();
    let mut vouching: BTreeSet<Id> = paid_with.keys().copied().collect();
    for purchase in netting::purchases(&bills).iter().filter(|it| it.head.ids().any(|id| named.contains(&id)))
    {
        let head = purchase.head.invoice.id;
        if !exact {
            check_all_named(purchase, named)?;
        }
        for id in purchase.settles().into_iter().filter(|id| !exact || named.contains(id)) {
            paid_with.insert(id, head);
            // A forged copy or correction must not gain trust from a transfer that went elsewhere.
            if named.contains(&head) {
                vouching.remove(&id);
            }
        }
        if named.contains(&head) && purchase.balance().is_none_or(|it| it > Amount::default()) {
            vouching.insert(purchase.account_source().0.invoice.id);
        }
    }
    for it in documents.iter().map(|it| &it.invoice) {
        let Some(&with) = paid_with.get(&it.id) else { continue };
        if vouching.contains(&it.id) {
            tx.save_marks(&with_paid(it, true))?;
        }
        tx.mark_paid_with(it.id, with)?;
    }
    Ok(paid_with.into_keys().collect())
}

/// The list may have netted a correction since the transfer was made, and only the payer knows.
fn check_all_named(purchase: &netting::Purchase<'_>, named: &BTreeSet<Id>) -> Result<()> {
    let unnamed = purchase.open.iter().filter(|it| !it.bill.ids().any(|id| named.contains(&id)));
    let ids: Vec<_> = unnamed.take(IDS_QUOTED).map(|it| it.bill.invoice.id.to_string()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let message = format!(
        "The balance of {} includes documents that are not named: {}. Mark all that the transfer covered together, \
         with `exact` if it did not cover them all. Nothing was changed.",
        purchase.head.invoice.id,
        ids.join(", ")
    );
    Err(Error::conflict("settles-more", message))
}

/// Undoes the whole of a payment, and the marks on copies, since one of those would keep the bill paid.
fn take_back(
    tx: &mut Tx<'_>,
    documents: &[PayableDocument],
    named: &BTreeSet<Id>,
    exact: bool,
) -> Result<BTreeSet<Id>> {
    let mut ids = named.clone();
    if !exact {
        for bill in copies::bills(documents).iter().filter(|it| it.ids().any(|id| named.contains(&id))) {
            ids.extend(bill.ids());
        }
    }
    let paid = || documents.iter().filter(|it| it.invoice.marks.paid);
    let payments: BTreeSet<_> =
        paid().filter(|it| !exact && ids.contains(&it.invoice.id)).filter_map(|it| it.paid_with).collect();
    let undone = paid().filter(|it| {
        ids.contains(&it.invoice.id) || it.paid_with.is_some_and(|with| payments.contains(&with))
    });
    undone.map(|it| Ok(tx.save_marks(&with_paid(&it.invoice, false)).map(|()| it.invoice.id)?)).collect()
}

fn with_paid(invoice: &ReceivedInvoice, paid: bool) -> ReceivedInvoice {
    ReceivedInvoice { marks: Marks { paid, ..invoice.marks.clone() }, ..invoice.clone() }
}
