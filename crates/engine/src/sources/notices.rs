//! Receiving a source's events, and listing its documents.

use kwit_core::{
    ClientId,
    billing::{BadEvent, DocumentNotice, SourceKind},
};
use kwit_store::{
    ConnectionShare, LinkName, Page, Paging, SourceDocument, SourceFilter, SourceRecord, SourceState, Tx,
};

use super::{Sources, link_name, not_connected};
use crate::{Engine, Error, Result, TenantScope};

impl Sources<'_> {
    /// Newest first.
    pub async fn documents(
        self,
        source: &'static str,
        mut filter: SourceFilter,
        paging: Paging,
    ) -> Result<Page<SourceDocument>> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Ok(tx.source_documents(source, &filter, &paging)?)).await
    }

    /// With the events that told of it, as they came.
    pub async fn document(
        self,
        client: ClientId,
        source: &str,
        id: String,
    ) -> Result<(SourceDocument, Vec<Vec<u8>>)> {
        let name = link_name(self.tenant, client, source)?;
        self.engine
            .read(move |_, tx| {
                let record = tx.source_document(&name, &id)?.ok_or(Error::NotFound("document"))?;
                Ok((record.document, tx.source_events(record.key)?))
            })
            .await
    }
}

impl Engine {
    /// Checks an event's signature and stores it. `Ok(true)` means that it is on disk, and
    /// `Ok(false)` that it is of no interest.
    pub async fn receive_event(
        &self,
        client: ClientId,
        source: &str,
        signature: &str,
        body: &[u8],
    ) -> Result<bool> {
        let name = link_name(&TenantScope::Operator, client, source)?;
        let asked = name.clone();
        let record = self.read(move |_, tx| tx.link(&asked)?.ok_or_else(not_connected)).await?;
        let received = self.source(source)?.receive(&record.link, signature, body, self.now());
        let Some(notice) = received.map_err(refusal)? else { return Ok(false) };
        let share = ConnectionShare::Intake(Some(name.client.clone()));
        let noted = self.change_sources(move |engine, tx| {
            tx.lock_link(&name)?.ok_or_else(not_connected)?;
            engine.note(tx, &name, &notice).map(|_| true)
        });
        share.apply(noted).await
    }

    /// The link must be locked.
    pub(super) fn note(
        &self,
        tx: &mut Tx<'_>,
        name: &LinkName,
        notice: &DocumentNotice,
    ) -> Result<SourceRecord> {
        // A credit note proves that its invoice exists, even if that one's event never comes.
        if let Some(original) = notice.original.clone() {
            let (number, issue_date, event) = (None, None, None);
            let kind = SourceKind::Invoice;
            let implied = DocumentNotice {
                document: original,
                kind,
                number,
                issue_date,
                original: None,
                voided: false,
                event,
            };
            self.note(tx, name, &implied)?;
        }
        let known = tx.source_document(name, &notice.document)?;
        let is_news = is_news(known.as_ref(), notice);
        let mut record = match known {
            Some(record) => record,
            None => tx.add_source_document(SourceDocument::new(name, notice, tx.now()))?,
        };
        if is_news {
            record.document.voided = notice.voided;
            if record.document.state == SourceState::Resolved {
                record.due_at = Some(tx.now());
                self.save_document(tx, &mut record)?;
            } else {
                self.reopen(tx, &mut record)?;
            }
        }
        if let Some((id, body)) = &notice.event {
            tx.add_source_event(record.key, id, body.expose())?;
        }
        Ok(record)
    }
}

pub(super) fn is_news(known: Option<&SourceRecord>, notice: &DocumentNotice) -> bool {
    known.is_none_or(|record| notice.voided && !record.document.voided)
}

fn refusal(bad: BadEvent) -> Error {
    match bad {
        BadEvent::Signature => Error::invalid(
            "bad-signature",
            "The signature is missing, or was not made with this client's signing secret.",
        ),
        BadEvent::Stale => Error::invalid(
            "bad-signature",
            "The signature's time is too far from now. Check this server's clock.",
        ),
        BadEvent::Unreadable => {
            Error::invalid("bad-event", "The body is well signed, but it is not a snapshot event.")
        }
    }
}
