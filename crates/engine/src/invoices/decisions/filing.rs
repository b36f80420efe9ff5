//! Checking the number that a person gives for an invoice: its form, and what the network has under it.

use std::time::Duration;

use bytes::Bytes;
use kwit_core::{
    FilingCheck, Invoice, Proof, Sha256, State,
    connector::{Claim, Filing, NetworkNumber, Receipt},
    waits::after,
};
use kwit_documents::Content;
use kwit_store::{AccountName, Action, InvoiceRecord, Tx};

use super::{
    SeenInvoice,
    resolve::{FILED, MAY_BE_FILED, may_resolve},
};
use crate::{
    Engine, Error, Invoices, Result, delivery::AccountPorts, intake::StoredJson, invoices::within,
    runtime::offload, tenants::Login,
};

/// How long a person waits for the network. After that a worker asks.
const PATIENCE: Duration = Duration::from_secs(10);

/// A number of the right form, which the network has not contradicted.
#[derive(Clone)]
pub(super) struct CheckedNumber {
    number: NetworkNumber,
    agreement: Agreement,
}

/// How far the network bears out a person's word.
#[derive(Clone)]
pub(crate) enum Agreement {
    Confirmed(Option<Receipt>),
    /// It has the same invoice as another file, with this hash.
    Equivalent(Sha256),
    Pending,
    Impossible,
}

/// Why a person's word is wrong, as a sentence.
pub(crate) struct Contradiction(pub String);

impl Invoices<'_> {
    pub(super) async fn check_number(self, seen: SeenInvoice, typed: String) -> Result<CheckedNumber> {
        let tenant = self.tenant.clone();
        let prepared = self.engine.read(move |engine, tx| {
            let record = within(&tenant, tx.invoice(seen.id)?)?;
            seen.check(&record.invoice)?;
            may_resolve(tx, &record, FILED)?;
            let number = engine.read_number(&typed, &record.invoice)?;
            let unasked = CheckedNumber { number, agreement: Agreement::Pending };
            unasked.check_is_free(tx, &record)?;
            unasked.check_is_not_turned_down(tx, &record)?;
            let claim = claim(tx, &record, unasked.id())?;
            let login = engine.login(tx, &record.account_name()?)?.filter(|it| !it.is_refused());
            Ok((record, unasked, claim, login))
        });
        let (record, unasked, claim, login) = prepared.await?;
        let is_askable = self.engine.connector(record.invoice.channel)?.filings().is_some();
        let Some(claim) = claim.filter(|_| is_askable && !unasked.is_networks_own(&record.invoice)) else {
            return Ok(CheckedNumber { agreement: Agreement::Impossible, ..unasked });
        };
        let Some(login) = login else { return Ok(unasked) };

        // A task of its own, so that a caller who hangs up cannot cut a token's rotation short.
        let (engine, name, asked) = (self.engine.clone(), record.account_name()?, claim.clone());
        let asking = tokio::spawn(async move { engine.ask_at_once(&name, login, &asked).await });
        let Ok(Ok(Some(filing))) = tokio::time::timeout(PATIENCE, asking).await else { return Ok(unasked) };
        match self.engine.compare(&record, claim, filing).await? {
            Ok(agreement) => Ok(CheckedNumber { agreement, ..unasked }),
            Err(Contradiction(reason)) => Err(wrong_number(format!(
                "{reason} Check the number. If the sale is on another invoice, resolve this one as dealt with \
                 elsewhere."
            ))),
        }
    }
}

impl CheckedNumber {
    pub fn id(&self) -> &str {
        &self.number.id
    }

    /// Whether the network itself has accepted the invoice under this number.
    pub fn is_networks_own(&self, invoice: &Invoice) -> bool {
        invoice.state == State::Accepted
            && !invoice.rests_on_a_person()
            && invoice.network_id.as_deref() == Some(self.id())
    }

    /// A network may accept an invoice and later report it as rejected. It then still shows the file.
    fn check_is_not_turned_down(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<()> {
        let was_its_own = record.invoice.proof != Some(Proof::Operator)
            && record.invoice.network_id.as_deref() == Some(self.id())
            || tx.attempts(record.key)?.iter().any(|it| it.reference.as_deref() == Some(self.id()));
        let history = tx.history(record.key)?;
        let rejection =
            history.iter().rfind(|it| it.action == Action::StatusReported && it.state == State::Rejected);
        match rejection.and_then(|step| step.problem.as_ref()).filter(|_| was_its_own) {
            Some(problem) => {
                Err(wrong_number(format!("The invoice was turned down under that id. {}", problem.message)))
            }
            None => Ok(()),
        }
    }

    pub fn check_is_free(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<()> {
        match tx.invoice_filed_as(record.account, self.id())?.filter(|other| other.key != record.key) {
            Some(InvoiceRecord { invoice: other, .. }) => {
                Err(wrong_number(format!("That is the number of invoice {} ({}).", other.number, other.id)))
            }
            None => Ok(()),
        }
    }
}

impl Engine {
    fn read_number(&self, typed: &str, invoice: &Invoice) -> Result<NetworkNumber> {
        if typed.trim().is_empty() {
            let message = "Give the number that the network filed it under as `network_id`.";
            return Err(Error::invalid("invalid-request", message));
        }
        let read = match self.connector(invoice.channel)?.filings() {
            Some(filings) => filings.read_number(typed, invoice, self.now()),
            None => NetworkNumber::of_any_form(typed),
        };
        read.map_err(wrong_number)
    }

    /// `None` if the network gives no answer. Short waits, as for a login, are sat out.
    async fn ask_at_once(&self, name: &AccountName, login: Login, claim: &Claim) -> Option<Filing> {
        let filings = self.connector(name.channel).ok()?.filings()?;
        let ports = AccountPorts::for_test_login(self, name, login);
        let look_up = || filings.look_up(ports.account(), claim);
        self.sit_out_waits(after(self.now(), PATIENCE), PATIENCE / 100, look_up).await.ok()
    }

    pub(crate) async fn compare(
        &self,
        record: &InvoiceRecord,
        claim: Claim,
        filing: Filing,
    ) -> Result<Result<Agreement, Contradiction>> {
        let (network, number) = (self.spec(record.invoice.channel)?.title, claim.network_id.clone());
        Ok(match filing {
            Filing::Same(acceptance) => Ok(Agreement::Confirmed(acceptance.receipt)),
            Filing::OtherFile(file) => {
                let compared =
                    offload(move || (difference(&claim.document, &file), Sha256::of(&file))).await?;
                match compared {
                    (None, hash) => Ok(Agreement::Equivalent(hash)),
                    (Some(how), _) => {
                        Err(Contradiction(format!("{network} has another invoice under {number}: {how}.")))
                    }
                }
            }
            // A network that has named the number itself, and then denies it, is only withholding it.
            Filing::Absent(_)
                if record.invoice.problem.as_ref().is_some_and(|it| names(&it.message, &number)) =>
            {
                Ok(Agreement::Impossible)
            }
            Filing::Absent(words) => Err(Contradiction(format!("{network} {words} ({number})."))),
            Filing::Withheld => Ok(Agreement::Impossible),
        })
    }

    pub(super) fn record_number(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        checked: CheckedNumber,
    ) -> Result<()> {
        let CheckedNumber { number: NetworkNumber { id, given_by }, agreement } = checked;
        let invoice = &mut record.invoice;
        (invoice.network_id, invoice.proof) = (Some(id), Some(Proof::Operator));
        // An invoice that was filed in time is not late for being recorded afterwards.
        invoice.accepted_at = Some(given_by.map_or(tx.now(), |at| at.min(tx.now())));
        self.record_agreement(tx, record, agreement)
    }

    /// The caller then saves the invoice and its details.
    pub(crate) fn record_agreement(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        agreement: Agreement,
    ) -> Result<()> {
        tx.end_filing_check(record.key)?;
        let check = match agreement {
            Agreement::Confirmed(receipt) => {
                record.invoice.receipt_ready |= receipt.is_some();
                receipt.map_or(Ok(()), |receipt| tx.replace_receipt(record.key, &receipt))?;
                FilingCheck::Confirmed
            }
            Agreement::Equivalent(filed) => {
                self.link_to(record, Some(filed)).map(|()| FilingCheck::Equivalent)?
            }
            Agreement::Pending => {
                tx.schedule_filing_check(record, tx.now(), 0).map(|()| FilingCheck::Pending)?
            }
            Agreement::Impossible => FilingCheck::Impossible,
        };
        record.invoice.filing_check = Some(check);
        Ok(())
    }

    /// Removes all that an earlier decision has left on the invoice, and gives the number that it had
    /// from a person. The caller then saves the invoice and its details.
    pub(crate) fn forget_number(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
    ) -> Result<Option<String>> {
        record.invoice.warnings.retain(|warning| warning.rule != MAY_BE_FILED);
        if record.invoice.proof != Some(Proof::Operator) {
            return Ok(None);
        }
        tx.end_filing_check(record.key)?;
        self.link_to(record, record.invoice.sha256)?;
        let invoice = &mut record.invoice;
        (invoice.proof, invoice.filing_check, invoice.accepted_at) = (None, None, None);
        Ok(invoice.network_id.take())
    }

    /// Points the invoice's first QR code at the file with this hash.
    fn link_to(&self, record: &mut InvoiceRecord, file: Option<Sha256>) -> Result<()> {
        let (name, day) = (record.account_name()?, record.invoice.issue_date);
        let codes = self.connector(name.channel)?.codes().zip(file);
        record.invoice.qr.invoice =
            codes.and_then(|(codes, hash)| codes.links(&name.seller, day, hash, None).invoice);
        Ok(())
    }
}

/// `None` if the invoice has no document to compare.
pub(crate) fn claim(tx: &mut Tx<'_>, record: &InvoiceRecord, network_id: &str) -> Result<Option<Claim>> {
    let document = match tx.document(record.invoice.id)? {
        None => tx
            .json_source(record.key)?
            .as_deref()
            .map(StoredJson::parse)
            .transpose()?
            .and_then(|it| it.provisional_bytes(record.invoice.channel, tx.now()))
            .map(Bytes::from),
        document => document,
    };
    let (network_id, session) = (network_id.to_owned(), record.delivery.session.clone());
    Ok(document.map(|document| Claim { network_id, document, session }))
}

/// How the filed invoice differs from ours, unless the two are the same invoice.
fn difference(ours: &[u8], filed: &[u8]) -> Option<String> {
    let Some((ours, filed)) = Content::read(ours).zip(Content::read(filed)) else {
        return Some("it is in a form that Kwit does not send".to_owned());
    };
    let facts = |it: &Content| {
        let or_none = |text: Option<String>| text.unwrap_or_else(|| "none".to_owned());
        let party = |it: &kwit_documents::Party| {
            or_none(it.tax_id.as_ref().map(|id| id.national().to_owned()).or_else(|| it.legal_id.clone()))
        };
        [
            ("number", it.number.clone()),
            ("type", it.kind.to_string()),
            ("issue date", or_none(it.issue_date.map(|day| day.to_string()))),
            ("seller", party(&it.seller)),
            ("buyer", party(&it.buyer)),
            ("total", format!("{} {}", it.amounts.gross, it.currency)),
        ]
    };
    let ((name, theirs), (_, own)) =
        facts(&filed).into_iter().zip(facts(&ours)).find(|(one, other)| one != other)?;
    Some(format!("its {name} is {theirs}, and this one's is {own}"))
}

fn names(message: &str, number: &str) -> bool {
    message.split([' ', '(', ')', ',', '.']).any(|word| word == number)
}

fn wrong_number(message: String) -> Error {
    Error::invalid("wrong-network-id", message)
}
