//! A turn at one client's mail. Each copy is recorded as `sending` just before its final dot.

use bytes::Bytes;
use kwit_core::{
    CopyState, Problem, Proof,
    mail::{Mail, MailConnection, MailFault},
    waits::{self, Backoff, after},
};
use kwit_documents::Addressee;
use kwit_store::{CopyRecord, Tx};

use super::{UNREADABLE, message, readiness::Situation, setup, worker::Turn};
use crate::{Engine, Result, invoices::Letterhead, tenants::Sender};

/// After a relay's fault.
const PAUSE: Backoff = Backoff::seconds(1, 300);

/// What a turn keeps from one mail to the next.
struct Post {
    sender: Result<Sender, MailFault>,
    letterhead: Letterhead,
    connection: Option<Box<dyn MailConnection>>,
    has_sent: bool,
}

impl Turn<'_> {
    pub(super) async fn mail_copies(&mut self) -> Result<()> {
        let (engine, client) = (self.engine, self.lease.name.client.clone());
        let name = client.clone();
        let (sender, logo) =
            engine.read(move |engine, tx| Ok((engine.copy_sender(tx, &name)?, tx.logo(&name)?))).await?;
        // One client's backlog must not use up the connections that the shared relay allows.
        let is_shared = sender.as_ref().is_ok_and(|it| it.relay.is_none());
        let seats = if is_shared { &engine.copy_work.shared_relay } else { &engine.copy_work.own_relays };
        let Some(_seat) = self.take_seat(seats).await else { return Ok(()) };
        let letterhead = engine.letterhead(&client, logo).await?;
        let mut post = Post {
            sender: sender.map_err(MailFault::NotSetUp),
            letterhead,
            connection: None,
            has_sent: false,
        };
        while self.may_go_on() {
            let lane = self.lease.name.clone();
            let next = engine.read(move |_, tx| {
                let Some(record) = tx.due_copy(&lane)? else { return Ok(None) };
                Ok(Some((tx.document(record.copy.invoice)?, Situation::read(tx, record)?)))
            });
            let Some((document, situation)) = next.await? else { break };
            let seen = situation.record.clone();
            let (key, is_trial) = (seen.key, seen.awaits_setup);
            let done = self.mail_one(&mut post, situation, document).await;
            self.put_back_on_error(seen, done).await?;
            if is_trial && !post.has_sent {
                engine.retest_after(client.clone(), key).await?;
            }
        }
        if let Some(connection) = post.connection {
            connection.quit().await;
        }
        if post.has_sent { engine.resume_after_setup(client).await } else { Ok(()) }
    }

    async fn mail_one(
        &mut self,
        post: &mut Post,
        situation: Situation,
        document: Option<Bytes>,
    ) -> Result<()> {
        let (engine, seen) = (self.engine, situation.record.clone());
        let addressee = match document.clone() {
            Some(file) => {
                Some(engine.on_file(&seen.copy.client, file, Addressee::read).await?.ok_or(UNREADABLE)?)
            }
            None => None,
        };
        let can_fetch = addressee.as_ref().is_some_and(|it| it.can_fetch);
        let ready =
            document.zip(addressee).zip(seen.copy.email.clone()).filter(|_| situation.may_go(can_fetch));
        let Some(((document, addressee), to)) = ready else {
            return engine.change(move |_, tx| lock(tx, &seen, can_fetch).map(drop)).await;
        };
        let is_twin = situation.invoice.invoice.proof == Some(Proof::MailRelay) && addressee.gets_pdf_at(&to);
        if is_twin && seen.copy.decided_by.is_none() {
            return engine.change(move |_, tx| record_needless(tx, &seen)).await;
        }
        let sender = match post.sender.clone() {
            Ok(sender) => sender,
            Err(fault) => return self.after_fault(seen, fault).await,
        };
        let invoice = situation.invoice.invoice;
        let shown = (invoice.network_id.clone(), invoice.live_codes());
        let pdf = engine.draw(&invoice, document.clone(), seen.copy.lang, post.letterhead.clone()).await?;
        let mail = message::Copy { engine, invoice: &invoice, copy: &seen.copy, addressee }
            .mail(&sender, to, pdf, document)?;

        let mut connection = match write(engine, post.connection.take(), &sender, &mail).await {
            Ok(connection) => connection,
            Err(fault) => return self.after_fault(seen, fault).await,
        };
        let recorded = engine.write(move |_, tx| {
            let is_as_shown = |it: &Situation| {
                (it.invoice.invoice.network_id.clone(), it.invoice.invoice.live_codes()) == shown
            };
            let Some(Situation { mut record, invoice, .. }) = lock(tx, &seen, can_fetch)?.filter(is_as_shown)
            else {
                return Ok(None);
            };
            let it = &mut record.copy;
            (it.problem, it.network_id, it.sent_offline) =
                (None, Some(mail.id), !invoice.invoice.may_be_copied());
            tx.change_copy(&mut record, CopyState::Sending)?;
            Ok(Some(record))
        });
        // Hanging up has the relay discard the mail.
        let Some(sending) = recorded.await? else { return Ok(()) };
        match connection.finish().await {
            Ok(reply) => {
                (post.connection, post.has_sent, self.lease.faults) = (Some(connection), true, 0);
                engine.change(move |_, tx| record_sent(tx, &sending, reply)).await
            }
            Err(fault) => self.after_fault(sending, fault).await,
        }
    }

    async fn after_fault(&mut self, seen: CopyRecord, fault: MailFault) -> Result<()> {
        let (engine, lane) = (self.engine, self.lease.name.clone());
        tracing::warn!(client = %lane.client, copy = %seen.copy.id, code = fault.clone().into_problem().code, "a copy was not mailed");
        // Only a refusal is surely about this mail alone.
        if !matches!(fault, MailFault::Refused(_)) {
            self.pause = PAUSE.wait(self.lease.faults, engine.jitter());
            self.lease.faults += 1;
        }
        match fault {
            MailFault::RelayDown(problem) => engine.note_relay_down(lane, problem).await,
            MailFault::NotSetUp(problem) => {
                // These copies wait by themselves, and the next that comes should learn its fate soon.
                self.pause = self.pause.min(setup::LONGEST_PAUSE);
                engine.block_for_setup(lane, problem).await
            }
            fault => engine.change(move |engine, tx| record_fault(engine, tx, &seen, fault)).await,
        }
    }
}

fn lock(tx: &mut Tx<'_>, seen: &CopyRecord, can_fetch: bool) -> Result<Option<Situation>> {
    tx.lock_invoice_at(seen.invoice)?;
    Situation::lock(tx, seen, can_fetch)
}

/// Writes all but the final dot. A connection that has been used may have been closed, which costs the mail nothing.
async fn write(
    engine: &Engine,
    used: Option<Box<dyn MailConnection>>,
    sender: &Sender,
    mail: &Mail,
) -> Result<Box<dyn MailConnection>, MailFault> {
    if let Some(mut connection) = used {
        match connection.write(mail).await {
            Err(MailFault::RelayDown(_)) => {}
            written => return written.map(|()| connection),
        }
    }
    let mut connection = engine.connect_to_relay(sender).await?;
    connection.write(mail).await.map(|()| connection)
}

fn record_needless(tx: &mut Tx<'_>, seen: &CopyRecord) -> Result<()> {
    let Some(Situation { mut record, .. }) = lock(tx, seen, false)? else { return Ok(()) };
    record.copy.problem = Some(Problem::new(
        "already-mailed",
        "The invoice itself has been mailed to this address as a PDF.",
        "Nothing.",
    ));
    Ok(tx.change_copy(&mut record, CopyState::Cancelled)?)
}

/// The relay's word counts whatever has happened to the copy meanwhile.
fn record_sent(tx: &mut Tx<'_>, sending: &CopyRecord, reply: String) -> Result<()> {
    let Some(mut record) = tx.lock_copy(sending.key)? else { return Ok(()) };
    let it = &mut record.copy;
    (it.problem, it.relay_reply, it.sent_at, record.maybe_sent) = (None, Some(reply), Some(tx.now()), false);
    Ok(tx.change_copy(&mut record, CopyState::Sent)?)
}

pub(super) fn record_fault(
    engine: &Engine,
    tx: &mut Tx<'_>,
    seen: &CopyRecord,
    fault: MailFault,
) -> Result<()> {
    let Some(mut record) = tx.lock_copy(seen.key)?.filter(|it| it.copy.version == seen.copy.version) else {
        return Ok(());
    };
    let is_deferred = matches!(fault, MailFault::Deferred(_));
    record.failures += u32::from(is_deferred);
    let wait =
        waits::retry(&engine.config.retry_waits, record.failures, engine.jitter()).filter(|_| is_deferred);
    record.maybe_sent |= matches!(fault, MailFault::Unconfirmed(_));
    let mut problem = fault.into_problem();
    if is_deferred && wait.is_none() {
        "Kwit has given up. Retry it once that is mended.".clone_into(&mut problem.next_step);
    }
    (record.copy.problem, record.copy.sent_offline) =
        (Some(problem), record.copy.sent_offline && record.maybe_sent);
    (record.awaits_setup, record.due_at) = (false, wait.map(|wait| after(tx.now(), wait)));
    record.held_up_since.get_or_insert(tx.now());
    Ok(tx.change_copy(&mut record, if wait.is_some() { CopyState::Queued } else { CopyState::Blocked })?)
}
