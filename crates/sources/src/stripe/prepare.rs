//! Gathering a document, and deciding whether it is filed at all.

use std::collections::BTreeSet;

use jiff::civil::Date;
use kwit_core::{
    Problem,
    billing::{FactCache, Filing, Original, SourceKind, Stop, Task},
};
use serde::Deserialize;
use serde_json::json;

use super::{
    NUMBER_KEY, Stripe,
    api::{Api, unreadable},
    day_of,
    event::Event,
    filing::{
        self, Buyer, CATEGORY_KEY, Exchange, Gathered, Memo, Row, Sale, bad_label,
        business::{self, CONSUMER_KEY},
    },
    objects::{CustomerReference, Document, Reference},
    settings::Settings,
};
use crate::{Result, person};

const BEFORE_START: &str = "before-start-date";
const RATE_KEY: &str = "kwit_exchange_rate";
const REPLACES_KEY: &str = "kwit_replaces";
/// More than an invoice can have.
const MAX_TAX_RATES: usize = 100;

pub(super) struct Preparation<'a> {
    pub stripe: &'a Stripe,
    pub api: Api<'a>,
    pub cache: &'a dyn FactCache,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
}

impl Preparation<'_> {
    pub async fn run(&mut self, settings: &Settings, task: &Task) -> Result<Filing> {
        let document = self.read(task).await?;
        (self.number, self.issue_date) = (document.head.number.clone(), document.head.issue_date());
        self.screen(settings, &document)?;
        let now = self.api.clock.now();
        if task.kind == SourceKind::Invoice {
            let buyer = self.wanted_buyer(settings, &document).await?;
            refuse_revision(&document)?;
            refuse_numbered(&document)?;
            let (sale, rows, memo) = self.invoice(settings, document, buyer).await?;
            return Ok(Filing {
                invoice: filing::invoice(settings, &sale, &rows, &memo, now)?,
                memo: json!(memo),
            });
        }

        let mut memo = self.original(settings, &document, &task.original).await?;
        refuse_numbered(&document)?;
        let note = self.gather(SourceKind::CreditNote, document).await?;
        let sale = Sale { gathered: &note, buyer: &memo.buyer, settings };
        let rows = sale.credited_rows(&memo)?;
        let given = note.document.metadata.get(RATE_KEY).map(Exchange::given);
        // What was allowed at the original's rate does not cover another.
        memo.allow.take_if(|_| given.is_some());
        let exchange = given.as_ref().or(memo.exchange.as_ref());
        Ok(Filing {
            invoice: filing::correction(settings, &note, &rows, &memo, exchange, now)?,
            memo: json!({}),
        })
    }

    /// The event has the document as it was finalised. Its state and metadata are read afresh,
    /// since the event may be days old, and a fix is made in the metadata.
    async fn read(&self, task: &Task) -> Result<Document> {
        let event = task.event.as_ref().map(|body| serde_json::from_slice::<Event>(body.expose()));
        let event = event.transpose().map_err(|_| unreadable("event"))?;
        if let Some(event) = &event {
            self.refuse_other_mode(event.livemode)?;
            if event.account.is_some() {
                return Err(skip(
                    "connected-account",
                    "It belongs to a connected account, not to this seller.",
                ));
            }
        }
        let current = self.api.document(task.kind, &task.document).await?;
        // An event does not show the tax on shipping.
        Ok(match event.and_then(|it| it.snapshot()).filter(|it| it.shipping_cost.is_none()) {
            Some(mut snapshot) => {
                snapshot.refresh(current);
                snapshot
            }
            None => current,
        })
    }

    fn refuse_other_mode(&self, livemode: bool) -> Result<()> {
        match self.stripe.admits(livemode) {
            true => Ok(()),
            false if livemode => {
                Err(skip("live-mode", "It is from Stripe's live mode, and this is a test system."))
            }
            false => Err(skip("test-mode", "It is from Stripe's test mode, and this is production.")),
        }
    }

    /// The filters that hold for both kinds of document.
    fn screen(&self, settings: &Settings, document: &Document) -> Result<()> {
        self.refuse_other_mode(document.livemode)?;
        if document.head.is("void") {
            if document.metadata.get(NUMBER_KEY).is_some_and(|it| !it.eq_ignore_ascii_case("none")) {
                return Err(person(
                    "voided-after-filing",
                    "It was voided in Stripe, and the `ksef_number` in its metadata says that it has been filed.",
                    "If it is filed, file a correction that undoes it. Then resolve this.",
                ));
            }
            return Err(skip("voided", "It was voided in Stripe and has not been filed."));
        }
        if document.head.is("draft") {
            return Err(person(
                "stripe-draft",
                "It is still a draft in Stripe.",
                "Finalise it, and run it again.",
            ));
        }
        let issued = document.head.issue_date().ok_or_else(|| unreadable("effective_at"))?;
        if issued < settings.start_date {
            let message =
                format!("It was issued on {issued}, before the start date {}.", settings.start_date);
            return Err(skip(BEFORE_START, message));
        }
        refuse_opted_out(settings, document)?;
        if document.total == 0 && !settings.file_zero_totals {
            return Err(skip("zero-total", "Its total is zero, and `file_zero_totals` is off."));
        }
        if document.issuer.as_ref().is_some_and(|issuer| issuer.kind != "self") {
            return Err(skip("connected-account", "Its issuer is a connected account, not this seller."));
        }
        if day_of(self.api.clock.now().as_second()).is_some_and(|today| issued > today) {
            let message = format!("It is dated {issued}, and KSeF takes no invoice before its date.");
            return Err(Stop::Later(Box::new(Problem::new(
                "dated-ahead",
                message,
                "Kwit files it on that day.",
            ))));
        }
        Ok(())
    }

    /// A business whose tax id is missing must neither vanish as a consumer, nor be filed as one:
    /// KSeF would never show it the invoice.
    async fn wanted_buyer(&self, settings: &Settings, document: &Document) -> Result<Buyer> {
        let buyer = Buyer::of(document)?;
        if buyer.tax_id.is_some() {
            return Ok(buyer);
        }
        let is_consumer = match yes_or_no(document, CONSUMER_KEY)? {
            Some(said) => said,
            // Whoever names the category of such a sale knows that it is to a business.
            None if buyer.is_reverse_charged && document.label(CATEGORY_KEY).is_some() => false,
            None => match self.sign_of_business(settings, document, &buyer).await? {
                Some(sign) => return Err(business::lacks_tax_id(sign)),
                None => true,
            },
        };
        if is_consumer && !settings.file_consumers {
            return Err(skip("consumer", "The customer has no tax id, and `file_consumers` is off."));
        }
        Ok(buyer)
    }

    async fn sign_of_business(
        &self,
        settings: &Settings,
        document: &Document,
        buyer: &Buyer,
    ) -> Result<Option<&'static str>> {
        let sign_on = |customer: &_| business::sign_on_customer(settings, customer, buyer);
        Ok(match (business::sign_on_invoice(settings, document, buyer), &document.customer) {
            (None, Some(CustomerReference::Id(id))) => {
                self.api.customer(id).await?.as_ref().and_then(sign_on)
            }
            (None, Some(CustomerReference::Expanded(customer))) => sign_on(customer),
            (sign, _) => sign,
        })
    }

    async fn invoice(
        &self,
        settings: &Settings,
        document: Document,
        buyer: Buyer,
    ) -> Result<(Gathered, Vec<Row>, Memo)> {
        let gathered = self.gather(SourceKind::Invoice, document).await?;
        let rows = Sale { gathered: &gathered, buyer: &buyer, settings }.rows()?;
        // A rate is for one day, so a subscription's does not count.
        let exchange = match gathered.document.metadata.get(RATE_KEY) {
            _ if gathered.currency.code == "PLN" => None,
            Some(rate) => Some(Exchange::given(rate)),
            None if rows.iter().any(Row::bears_polish_vat) => {
                let (code, day) = (&gathered.currency.code, gathered.rate_day()?);
                Some(self.stripe.nbp.before(code, day, self.cache, self.api.clock).await?.into())
            }
            None => None,
        };
        let memo = Memo::new(&gathered, buyer, &rows, exchange);
        Ok((gathered, rows, memo))
    }

    /// What a credit note needs to know of its invoice.
    async fn original(&self, settings: &Settings, note: &Document, original: &Original) -> Result<Memo> {
        let follow = |code: &str| {
            skip("original-skipped", format!("The invoice that it corrects is skipped: {code}."))
        };
        match original {
            Original::Pending => return Err(Stop::AwaitsOriginal),
            Original::Filed(memo) => return Memo::deserialize(memo).map_err(|_| unreadable("invoice")),
            Original::Skipped(code) if code != BEFORE_START => return Err(follow(code)),
            Original::Skipped(_) | Original::Elsewhere => {}
        }
        // The correction is due in KSeF even though its original did not go through Kwit.
        let id = note.head.invoice.as_ref().map(Reference::id).unwrap_or_default();
        let document = self.api.document(SourceKind::Invoice, id).await?;
        let of_original = |stop| match stop {
            Stop::Skip(why) => follow(&why.code),
            Stop::Person(it) => Stop::Person(Box::new(Problem {
                message: format!("In its original, {id}: {}", it.message),
                ..*it
            })),
            stop => stop,
        };
        refuse_opted_out(settings, &document).map_err(of_original)?;
        let buyer = self.wanted_buyer(settings, &document).await.map_err(of_original)?;
        let Some(ksef_number) = document.metadata.get(NUMBER_KEY).map(str::to_owned) else {
            return Err(person(
                "original-not-filed",
                format!("It corrects {id}, which Kwit did not file."),
                "Put that invoice's KSeF number in its metadata as `ksef_number`, or `none` if it never went to KSeF, and run this again.",
            ));
        };
        let (.., memo) = self.invoice(settings, document, buyer).await.map_err(of_original)?;
        Ok(Memo { filed_elsewhere: Some(ksef_number), ..memo })
    }

    async fn gather(&self, kind: SourceKind, mut document: Document) -> Result<Gathered> {
        self.api.complete(kind, &mut document).await?;
        let mut gathered = Gathered::new(document)?;
        let taxes = gathered.items.iter().flat_map(|item| item.taxes());
        let ids: BTreeSet<String> = taxes.filter_map(|tax| tax.rate_id()).map(str::to_owned).collect();
        if ids.len() > MAX_TAX_RATES {
            return Err(unreadable("taxes"));
        }
        for id in ids {
            let rate = self.api.tax_rate(&id).await?;
            gathered.rates.insert(id, rate);
        }
        Ok(gathered)
    }
}

fn refuse_opted_out(settings: &Settings, document: &Document) -> Result<()> {
    let key = &settings.opt_out_key;
    match yes_or_no(document, key)? {
        Some(true) => Err(skip("opted-out", format!("Its metadata has `{key}` set."))),
        _ => Ok(()),
    }
}

fn yes_or_no(document: &Document, key: &str) -> Result<Option<bool>> {
    match document.label(key).map(str::to_lowercase).as_deref() {
        None => Ok(None),
        Some("false" | "no" | "nie" | "0") => Ok(Some(false)),
        Some("true" | "yes" | "tak" | "1") => Ok(Some(true)),
        Some(_) => Err(bad_label(key, "`true` or `false`")),
    }
}

/// Editing a final invoice makes a new one with a new number, which would be a second one for the
/// same sale. The go-ahead names the first, so that it does not hold for a copy of the metadata.
fn refuse_revision(document: &Document) -> Result<()> {
    match document.from_invoice.as_ref().map(|it| it.invoice.id()) {
        Some(id) if document.metadata.get(REPLACES_KEY) != Some(id) => Err(person(
            "revised-invoice",
            format!("It is a revision of {id}, which may have been filed for the same sale."),
            format!(
                "If that one was never filed or has been undone, set `{REPLACES_KEY}` to `{id}` in this one's metadata and run it again. Otherwise correct that one by hand, and resolve this."
            ),
        )),
        _ => Ok(()),
    }
}

/// Other software may have filed it, or Kwit before a backup was restored.
fn refuse_numbered(document: &Document) -> Result<()> {
    match document.metadata.get(NUMBER_KEY) {
        None => Ok(()),
        Some(_) => Err(person(
            "already-numbered",
            "Its metadata has a `ksef_number` already.",
            "If it has been filed, resolve this. If the key was copied from another invoice, remove it and run this again.",
        )),
    }
}

fn skip(code: &str, message: impl Into<String>) -> Stop {
    let next_step = match code {
        "test-mode" | "live-mode" | "voided" | "connected-account" => "Nothing to do.",
        _ => "Nothing, if that is meant. Otherwise change the settings or the metadata, and run it again.",
    };
    Stop::Skip(Box::new(Problem::new(code, message, next_step)))
}
