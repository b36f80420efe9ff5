//! Checks an invoice against the earlier ones that it names, and completes a JSON one from them.

use std::{collections::BTreeMap, sync::Arc};

use kwit_core::{Channel, Doubt, Finding, InvoiceCopy, Party, State};
use kwit_documents::{
    Balance, Document, Held, Original, OriginalRef, OutputFormat, Outputs, Reading, RenderContext,
};
use kwit_store::{AccountName, InvoiceKey, InvoiceRecord, Tx};

use super::{
    StoredJson, glyphs,
    reference_limit::{self, MOST_REFERRING},
    sales::{Sales, reference},
};
use crate::{Result, copies::taken_over, invoices::Letterhead};

pub(crate) struct Rendered {
    pub reading: Reading,
    /// An earlier invoice whose verdict it has to wait for. The bytes are then provisional.
    pub awaited: Option<InvoiceRecord>,
    /// Those that were asked for, and else its original's.
    pub outputs: Outputs,
    /// The mailed copies of the invoices that it corrects.
    pub inherited: Vec<InvoiceCopy>,
}

/// What an invoice's references lead to.
#[derive(Default)]
struct Found {
    /// One answer for each reference.
    originals: Vec<Option<Original>>,
    /// The corrected invoices that Kwit has.
    roots: BTreeMap<InvoiceKey, Arc<InvoiceRecord>>,
    lacks_some: bool,
    /// One entry for each advance that a settlement deducts.
    advances: Vec<Option<InvoiceRecord>>,
    /// Where a reference does not say of an invoice what Kwit knows of it.
    warnings: Vec<Finding>,
    awaited: Option<InvoiceRecord>,
}

impl Found {
    fn second_channel(&self) -> Option<Channel> {
        self.roots.values().find_map(|root| root.invoice.second_channel())
    }

    fn mailed_to(&self, buyer: &Party) -> Vec<InvoiceCopy> {
        self.roots.values().flat_map(|root| taken_over(&root.invoice, buyer)).collect()
    }

    /// The warning for a correction that is to go where its original did not.
    fn lone_copy(&self, second: Option<Channel>) -> Option<Finding> {
        let second = second.filter(|_| !self.roots.is_empty() && second != self.second_channel())?;
        let message = format!(
            "Kwit has not sent the original on {second}, so the buyer may get this correction without it"
        );
        Some(Finding::warning("copy-alone", message).at("copy_to_channel", None))
    }
}

fn copy_not_possible(channel: Channel, cause: &str) -> Finding {
    let message =
        format!("the buyer got the original on {channel}, and would not get this correction there: {cause}");
    Finding::doubt(Doubt::CopyLeftOut, message)
}

impl Sales {
    /// Writes a JSON invoice. One that is issued offline needs its final bytes at once, so it waits
    /// only for a number that it has to quote.
    pub fn render(
        &mut self,
        tx: &mut Tx<'_>,
        name: &AccountName,
        source: &StoredJson,
        is_offline: bool,
    ) -> Result<Rendered> {
        let StoredJson { draft, seller_defaults, language, .. } = source;
        let mut found = self.look_up(tx, &draft.originals())?;
        found.advances.retain(|_| draft.is_settlement());
        let mut outputs = self.outputs(tx, source.outputs, &found)?;
        let is_hybrid = outputs.format == Some(OutputFormat::FacturX);
        // Drawing pages is too slow for a write transaction.
        self.allowance.spend(if is_hybrid { usize::MAX } else { 0 })?;
        let (held, now) = (self.held(tx, &found)?, tx.now());
        let (channel, seller_defaults, originals) =
            (Some(name.channel), seller_defaults.as_ref(), &found.originals);
        let write = |outputs| {
            draft.render(&RenderContext {
                now,
                channel,
                seller_defaults,
                originals,
                held: Some(&held),
                outputs,
            })
        };
        let mut reading = write(outputs);
        // A copy that nobody has asked for must not keep a correction from being filed for good.
        if let Some(second) =
            outputs.copy_to.filter(|_| source.outputs.copy_to.is_none() && reading.document.is_none())
        {
            outputs.copy_to = None;
            let with_copy = std::mem::replace(&mut reading, write(outputs));
            let causes: Vec<_> =
                with_copy.findings.iter().filter(|it| it.is_fatal()).map(|it| &*it.message).collect();
            reading
                .findings
                .extend(reading.document.as_ref().map(|_| copy_not_possible(second, &causes.join("; "))));
        }
        let mut undecided = found.roots.keys().filter_map(|root| self.family(*root)?.undecided.clone());
        let earlier = undecided.next().filter(|_| draft.builds_on_earlier_corrections() && !is_offline);
        let inherited =
            reading.document.as_ref().map(|it| found.mailed_to(&it.facts.buyer)).unwrap_or_default();
        reading.findings.extend(found.lone_copy(source.outputs.copy_to));
        reading.findings.extend(self.over_limit(&found).into_iter().chain(found.warnings));
        let awaited = found.awaited.or(earlier);
        if is_hybrid {
            glyphs::warn_of_missing(&mut reading);
        }
        if let Some(document) = reading.document.take_if(|_| is_hybrid && awaited.is_none()) {
            let language = match found.roots.values().next_back() {
                Some(root) if language.is_none() => self.language_of(tx, root)?,
                _ => *language,
            };
            reading.document = Some(Letterhead::read(tx, &name.client)?.hybrid(document, language)?);
        }
        Ok(Rendered { reading, awaited, outputs, inherited })
    }

    /// A new correction is written as its original was, unless something else is asked for.
    fn outputs(&self, tx: &mut Tx<'_>, asked: Outputs, found: &Found) -> Result<Outputs> {
        let Some(root) = found.roots.values().next_back().filter(|_| self.is_for_a_new_invoice()) else {
            return Ok(asked);
        };
        let format = if asked.format.is_some() { asked.format } else { self.format_of(tx, root)? };
        Ok(Outputs { format, copy_to: asked.copy_to.or(found.second_channel()) })
    }

    /// Adds to the findings about an XML invoice, and gives the mailed copies of the invoices that it corrects.
    pub(super) fn check_xml(
        &mut self,
        tx: &mut Tx<'_>,
        document: &Document,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<InvoiceCopy>> {
        let found = self.look_up(tx, &document.facts.corrects.iter().map(reference).collect::<Vec<_>>())?;
        self.held(tx, &found)?.check_xml(&document.bytes, findings);
        let cause = "it came as XML, and only a JSON invoice can be written for a second channel";
        findings.extend(found.second_channel().map(|second| copy_not_possible(second, cause)));
        let inherited = found.mailed_to(&document.facts.buyer);
        findings.extend(self.over_limit(&found).into_iter().chain(found.warnings));
        Ok(inherited)
    }

    /// It counts the corrections of corrections too.
    fn over_limit(&self, found: &Found) -> Option<Finding> {
        let is_full = |root: InvoiceKey| self.family(root).is_some_and(|it| it.size >= MOST_REFERRING);
        let full = found.roots.values().find(|root| self.is_for_a_new_invoice() && is_full(root.key));
        full.map(|root| reference_limit::reached(&root.invoice.number))
    }

    fn look_up(&mut self, tx: &mut Tx<'_>, references: &[OriginalRef]) -> Result<Found> {
        let mut found = Found::default();
        for named in references {
            // One that was never filed from here may have been filed in another form elsewhere.
            let record =
                self.find(tx, named, None)?.filter(|it| named.is_required || it.delivery.owns_number);
            found.advances.extend((!named.is_corrected).then(|| record.clone()));
            let Some(record) = record else {
                found.lacks_some |= named.is_corrected;
                found.originals.push(None);
                continue;
            };
            let roots = if named.is_corrected { self.roots_of(tx, record.key)? } else { Arc::default() };
            let is_led_back =
                roots.iter().any(|root| root.record.as_ref().is_none_or(|it| it.key != record.key));
            let mut quoted =
                vec![&record].into_iter().filter(|_| named.is_required && !is_led_back).collect::<Vec<_>>();
            for root in roots.iter() {
                found.lacks_some |= root.record.is_none();
                found.roots.extend(root.record.clone().map(|record| (record.key, record)));
                quoted.extend(root.record.as_deref().filter(|_| is_led_back));
            }
            let undecided = quoted.into_iter().find(|it| !it.invoice.can_be_quoted());
            found.awaited = found.awaited.take().or(undecided.cloned());
            if found.warnings.is_empty() {
                found.warnings.extend(misquoted(named, &record));
            }
            let is_quoted = record.invoice.can_be_quoted() || !named.is_required;
            let it = record.invoice;
            found.originals.push(Some(Original {
                number: it.number,
                issue_date: it.issue_date,
                network_id: it.network_id.filter(|_| is_quoted),
                leads_to: roots.iter().filter(|_| is_led_back).map(|root| root.named.clone()).collect(),
            }));
        }
        Ok(found)
    }

    fn held(&mut self, tx: &mut Tx<'_>, found: &Found) -> Result<Held<'_>> {
        found.roots.values().try_for_each(|root| self.load(tx, root))?;
        found.advances.iter().flatten().try_for_each(|advance| self.load(tx, advance))?;
        let shared_room = self.shared_room(tx, found)?;
        let sales: Vec<_> = found.roots.keys().filter_map(|root| self.family(*root)?.sale.as_ref()).collect();
        let is_complete = !found.lacks_some && sales.len() == found.roots.len();
        let advances = found.advances.iter().map(|it| self.family(it.as_ref()?.key)?.sale.as_ref()).collect();
        Ok(Held { sales, is_complete, is_uncertain: !found.warnings.is_empty(), shared_room, advances })
    }

    /// A correction of several invoices does not say how it divides among them, so what is left can
    /// only be told of them all together. `None` if there is no such correction whose invoices Kwit all has.
    fn shared_room(&mut self, tx: &mut Tx<'_>, found: &Found) -> Result<Option<Balance>> {
        let families = found.roots.keys().filter_map(|root| self.family(*root));
        let shared: std::collections::BTreeSet<_> =
            families.flat_map(|it| it.shared.iter().copied()).collect();
        let (mut roots, mut room) = (found.roots.clone(), None::<Balance>);
        for key in shared {
            let named: Option<Vec<_>> =
                self.roots_of(tx, key)?.iter().map(|root| root.record.clone()).collect();
            let Some(named) = named else { continue };
            roots.extend(named.into_iter().map(|record| (record.key, record)));
            room.get_or_insert_default().add(self.balance(tx, key)?);
        }
        let Some(mut room) = room else { return Ok(None) };
        for root in roots.values() {
            self.load(tx, root)?;
            let Some(sale) = self.family(root.key).and_then(|family| family.sale.as_ref()) else {
                return Ok(None);
            };
            room.add(&sale.room());
        }
        Ok(Some(room))
    }
}

/// Only a warning: a network number that Kwit does not know may be that of a copy filed by other software.
fn misquoted(named: &OriginalRef, record: &InvoiceRecord) -> Option<Finding> {
    let it = &record.invoice;
    let known = match (&named.network_id, &it.network_id) {
        _ if named.is_required => return None,
        _ if named.issue_date.is_some_and(|day| day != it.issue_date) => {
            format!("issued on {}", it.issue_date)
        }
        (Some(quoted), Some(own)) if quoted != own => format!("filed as {own}"),
        (Some(_), None) if it.state != State::Accepted => "not filed yet".to_owned(),
        _ => return None,
    };
    let message = format!("Kwit has invoice {} as {known}, which is not what this says of it", it.number);
    Some(Finding::warning("original-misquoted", message))
}
