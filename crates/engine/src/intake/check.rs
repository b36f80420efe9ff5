//! Reading and checking submissions, outside any transaction.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Finding, Sha256, TaxId};
use kwit_documents::{Document, Draft, IntakeOptions, Reading, Route, SellerDefaults, read_xml};
use kwit_store::{AccountName, Client, Tx};

use super::{Format, Submission, labels};
use crate::{Engine, Error, Reach, Result, system::offload};

/// A dry run waits this long for a validator before it is told to come back.
const DRY_RUN_PATIENCE: Duration = Duration::from_millis(250);

/// The rule that stops a valid invoice from being sent, but does not fail its dry run.
pub(super) const CHANNEL_REQUIRED: &str = "channel-required";

#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Wait,
    RefuseWhenBusy,
}

/// A valid invoice whose client is yet to be looked up.
pub(super) struct Checked {
    pub reach: Reach,
    pub options: IntakeOptions,
    pub document: Document,
    pub warnings: Vec<Finding>,
    pub content_hash: Sha256,
    /// For a JSON invoice. If it names originals, it is rendered again once they are looked up.
    pub draft: Option<(Draft, Option<SellerDefaults>)>,
}

pub(super) struct Refusal {
    pub channel: Option<Channel>,
    pub error: Error,
}

pub(super) type Outcome = Result<Checked, Refusal>;

/// A JSON invoice cannot be checked before its client's defaults are known.
enum Parsed {
    Done(Box<Outcome>),
    Json(Box<(Draft, IntakeOptions)>),
}

impl Engine {
    pub(super) async fn check(
        &self,
        reach: &Reach,
        submissions: Vec<Submission>,
        pool: Pool,
    ) -> Result<Vec<Outcome>> {
        let (now, own_reach) = (self.now(), reach.clone());
        let parse_all =
            move || submissions.into_iter().map(|it| parse(&own_reach, it, now)).collect::<Vec<_>>();
        let parsed = self.on_validator(pool, parse_all).await?;
        if parsed.iter().all(|it| matches!(it, Parsed::Done(_))) {
            return Ok(parsed.into_iter().map(|it| finish(reach, it, Ok(None), now)).collect());
        }

        let own_reach = reach.clone();
        let with_defaults = self.read(move |_, tx| {
            let look_up = |parsed| match &parsed {
                Parsed::Json(json) => match seller_defaults(tx, &own_reach, &json.0, &json.1) {
                    Err(error) if error.is_ours() => Err(error),
                    defaults => Ok((parsed, defaults)),
                },
                Parsed::Done(_) => Ok((parsed, Ok(None))),
            };
            parsed.into_iter().map(look_up).collect::<Result<Vec<_>>>()
        });
        let (with_defaults, reach) = (with_defaults.await?, reach.clone());
        let render_all = move || {
            with_defaults.into_iter().map(|(it, defaults)| finish(&reach, it, defaults, now)).collect()
        };
        self.on_validator(Pool::Wait, render_all).await
    }

    pub(crate) async fn on_validator<T: Send + 'static>(
        &self,
        pool: Pool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let seat = Arc::clone(&self.validators).acquire_owned();
        let seat = match pool {
            Pool::Wait => seat.await,
            Pool::RefuseWhenBusy => {
                tokio::time::timeout(DRY_RUN_PATIENCE, seat).await.map_err(|_| Error::Busy)?
            }
        };
        // The seat goes with the work, which runs on even if the caller hangs up.
        offload(move || (work(), drop(seat)).0).await
    }
}

/// Checks an invoice with no store. Originals that a JSON invoice names cannot be looked up, and
/// give a warning.
pub fn check_alone(bytes: Vec<u8>, format: Format, channel: Option<Channel>, now: Timestamp) -> Reading {
    match format {
        Format::Xml => read_xml(bytes, channel, now),
        Format::Json => match Draft::parse(&bytes) {
            Ok(draft) => draft.preview(now, channel, None),
            Err(findings) => Reading { channel, findings, document: None },
        },
    }
}

fn parse(reach: &Reach, submission: Submission, now: Timestamp) -> Parsed {
    let Submission { bytes, format, options, name } = submission;
    let named = |mut options: IntakeOptions| {
        options.external_id = options.external_id.or_else(|| name.as_deref().map(labels::from_file_name));
        options
    };
    match format {
        Format::Xml => {
            let reading = read_xml(bytes, options.channel, now);
            Parsed::Done(Box::new(judge(reach, reading, named(options), None)))
        }
        Format::Json => match Draft::parse(&bytes) {
            Ok(draft) => {
                let options = named(labels::merge(options, draft.options()));
                Parsed::Json(Box::new((draft, options)))
            }
            Err(findings) => Parsed::Done(Box::new(Err(Refusal {
                channel: options.channel,
                error: Error::InvalidInvoice(findings),
            }))),
        },
    }
}

fn finish(
    reach: &Reach,
    parsed: Parsed,
    defaults: Result<Option<SellerDefaults>>,
    now: Timestamp,
) -> Outcome {
    let (draft, options) = match parsed {
        Parsed::Done(outcome) => return *outcome,
        Parsed::Json(json) => *json,
    };
    let channel = options.channel;
    let defaults = defaults.map_err(|error| Refusal { channel, error })?;
    let reading = draft.preview(now, channel, defaults.as_ref());
    judge(reach, reading, options, Some((draft, defaults)))
}

fn judge(
    reach: &Reach,
    reading: Reading,
    options: IntakeOptions,
    draft: Option<(Draft, Option<SellerDefaults>)>,
) -> Outcome {
    let Reading { channel, mut findings, document } = reading;
    findings.extend(labels::check(&options));
    if channel.is_none() && !findings.iter().any(Finding::is_error) {
        let message = "the invoice is plain EN 16931 and names no network; give a `channel` to send it";
        findings.push(Finding::error(CHANNEL_REQUIRED, message));
    }
    let Some(document) = document.filter(|_| !findings.iter().any(Finding::is_error)) else {
        return Err(Refusal { channel, error: Error::InvalidInvoice(findings) });
    };
    let content_hash = draft
        .as_ref()
        .map_or_else(|| Sha256::of(&document.bytes), |(draft, _)| Sha256::of(&draft.canonical()));
    Ok(Checked { reach: reach.clone(), options, document, warnings: findings, content_hash, draft })
}

fn seller_defaults(
    tx: &mut Tx<'_>,
    reach: &Reach,
    draft: &Draft,
    options: &IntakeOptions,
) -> Result<Option<SellerDefaults>> {
    let client = client_for(tx, reach, options, options.channel, draft.seller_tax_id().as_ref())?;
    let defaults = client.seller_defaults.map(serde_json::from_value).transpose();
    defaults.map_err(|_| Error::Internal("a client's seller defaults cannot be read"))
}

impl Checked {
    /// What decides its client, so that a chunk looks each one up once.
    pub fn routing(&self) -> (Option<ClientId>, bool, Channel, TaxId) {
        let facts = &self.document.facts;
        (self.options.client.clone(), self.options.route.is_some(), facts.channel, facts.seller.clone())
    }

    pub fn account(&self, tx: &mut Tx<'_>) -> Result<AccountName> {
        let facts = &self.document.facts;
        let client = client_for(tx, &self.reach, &self.options, Some(facts.channel), Some(&facts.seller))?;
        Ok(AccountName { client: client.name, channel: facts.channel, seller: facts.seller.clone() })
    }
}

fn client_for(
    tx: &mut Tx<'_>,
    reach: &Reach,
    options: &IntakeOptions,
    channel: Option<Channel>,
    seller: Option<&TaxId>,
) -> Result<Client> {
    let name = match (options.route, seller) {
        (None, _) => reach.owner(options.client.clone())?,
        (Some(Route::Seller), _) if options.client.is_some() => {
            return Err(Error::invalid("invalid-request", "Give `client` or `route=seller`, not both."));
        }
        (Some(Route::Seller), None) => {
            return Err(Error::invalid(
                "invalid-request",
                "`route=seller` needs the seller's tax id in the invoice.",
            ));
        }
        (Some(Route::Seller), Some(seller)) => {
            reach.require_operator()?;
            sole_client(tx.clients_of_seller(channel, seller)?, seller)?
        }
    };
    match tx.client(&name)? {
        None => Err(Error::UnknownClient(name)),
        Some(client) if client.disabled => {
            Err(Error::invalid("client-disabled", format!("Client `{name}` is disabled.")))
        }
        Some(client) => Ok(client),
    }
}

fn sole_client(clients: Vec<ClientId>, seller: &TaxId) -> Result<ClientId> {
    match <[ClientId; 1]>::try_from(clients) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::invalid(
            "unknown-client",
            format!("No client lists the tax id {seller} or has a credential for it."),
        )),
        Err(several) => {
            let names: Vec<_> = several.iter().map(ClientId::as_str).collect();
            Err(Error::invalid(
                "ambiguous-client",
                format!("Several clients file for {seller}: {}. Name one.", names.join(", ")),
            ))
        }
    }
}
