//! Blocking invoices on an outside cause, and letting them go when it clears.

use kwit_core::{Environment, Problem, State, connector::Material};
use kwit_store::{
    AccountKey, AccountName, Action, Change, Credential, CredentialStatus, Hold, InvoiceKey, InvoiceRecord,
    Lease, Tx,
};

use crate::{Engine, Error, Result};

/// Invoices are changed this many at a time, to bound memory.
const CHUNK: u32 = 500;

/// What an account logs in with.
#[derive(Clone)]
pub(crate) struct Login {
    /// `None` for the sandbox's stand-in.
    pub credential: Option<Credential>,
    pub material: Material,
    pub stamp: String,
}

impl Login {
    pub fn is_refused(&self) -> bool {
        self.credential.as_ref().is_some_and(|it| it.status == CredentialStatus::Refused)
    }
}

impl Engine {
    /// `None` if the seller has no credential.
    pub(crate) fn login(&self, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Login>> {
        let connector = self.connector(name.channel)?;
        let Some(credential) = tx.credential_of(name)? else {
            return Ok((self.config.environment == Environment::Sandbox).then(|| Login {
                credential: None,
                material: connector.sandbox_credential(&name.seller),
                stamp: "sandbox".to_owned(),
            }));
        };
        let mut material = tx.credential_material(credential.id)?;
        if let Some(lender) = credential.uses {
            let borrowed = connector.borrow_credential(&material, &tx.credential_material(lender)?);
            material = borrowed.map_err(|message| Error::invalid("invalid-credential", message))?;
        }
        let stamp = format!("{}-{}", credential.id, credential.version);
        Ok(Some(Login { credential: Some(credential), material, stamp }))
    }

    /// A call that was under way as the credential was removed or refused sets its invoices going
    /// again when it ends. No turn would follow them, and nobody would be told.
    pub(crate) fn block_stragglers(&self, tx: &mut Tx<'_>, lease: Lease, name: &AccountName) -> Result<()> {
        tx.hold(lease)?;
        let tallies = tx.tallies(Some(&name.client))?;
        let has_any = tallies.iter().any(|tally| tally.account == *name && tally.state.is_under_way());
        let problem = self.credential_problem(tx, name)?.filter(|_| has_any);
        problem.map_or(Ok(()), |problem| block_account(tx, lease.account, &problem))
    }

    /// Why the account cannot log in, if that is known without trying.
    pub(crate) fn credential_problem(&self, tx: &mut Tx<'_>, name: &AccountName) -> Result<Option<Problem>> {
        Ok(match tx.credential_of(name)? {
            Some(credential) => credential.problem.filter(|_| credential.status == CredentialStatus::Refused),
            None if self.config.environment == Environment::Sandbox => None,
            None => Some(Problem::new(
                "no-credential",
                format!(
                    "Client `{}` has no {} credential for the seller {}.",
                    name.client, name.channel, name.seller
                ),
                "Add one. The invoice then goes by itself.",
            )),
        })
    }
}

/// Cuts a list that is sorted by account into chunks of one account each. A transaction that locks
/// only one cannot deadlock.
pub(crate) fn by_account(invoices: &[(AccountKey, InvoiceKey)]) -> Vec<(AccountKey, Vec<InvoiceKey>)> {
    let chunks = invoices.chunk_by(|one, other| one.0 == other.0).flat_map(|all| all.chunks(CHUNK as usize));
    chunks.map(|chunk| (chunk[0].0, chunk.iter().map(|&(_, key)| key).collect())).collect()
}

pub(crate) fn block(tx: &mut Tx<'_>, record: &mut InvoiceRecord, hold: Hold, problem: Problem) -> Result<()> {
    record.delivery.hold = Some(hold);
    record.invoice.problem = Some(problem);
    Ok(tx.change_invoice(record, State::Blocked, Action::Held)?)
}

/// Blocks all that the account has under way, for want of a credential.
pub(crate) fn block_account(tx: &mut Tx<'_>, account: AccountKey, problem: &Problem) -> Result<()> {
    loop {
        let records = tx.invoices_under_way(account, CHUNK)?;
        if records.is_empty() {
            return Ok(());
        }
        records
            .into_iter()
            .try_for_each(|mut record| block(tx, &mut record, Hold::Credential, problem.clone()))?;
    }
}

/// Sets an invoice going again. While an attempt is unsettled, that means asking about it, and
/// never sending.
pub(crate) fn resume(tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: impl Into<Change>) -> Result<()> {
    record.invoice.problem = None;
    record.invoice.next_attempt_at = None;
    let state = match record.delivery.shipment {
        Some(shipment) => tx.hasten_shipment(shipment).map(|()| State::Reconciling)?,
        None => State::Queued,
    };
    tx.change_invoice(record, state, change)?;
    Ok(tx.wake_account(record.account, tx.now())?)
}

pub(crate) fn resume_all(tx: &mut Tx<'_>, account: AccountKey, hold: Hold) -> Result<()> {
    loop {
        let records = tx.held_invoices(account, hold, CHUNK)?;
        if records.is_empty() {
            return Ok(());
        }
        records.into_iter().try_for_each(|mut record| resume(tx, &mut record, Action::Resumed))?;
    }
}
