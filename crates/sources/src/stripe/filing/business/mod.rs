//! Signs that a customer with no tax id is a business, whose invoice must not pass for a consumer's.

mod legal_form;
mod typed_id;

use kwit_core::billing::Stop;

use self::{legal_form::has_legal_form, typed_id::Search};
use super::{Buyer, text};
use crate::{
    person,
    stripe::{
        objects::{Customer, Document, Metadata},
        settings::Settings,
    },
};

pub(in crate::stripe) const CONSUMER_KEY: &str = "kwit_consumer";

/// The first sign on the invoice itself, in words that quote nothing of it.
pub(in crate::stripe) fn sign_on_invoice(
    settings: &Settings,
    document: &Document,
    buyer: &Buyer,
) -> Option<&'static str> {
    let (search, country) = (search(settings, buyer), buyer.home().map(|(country, _)| country));
    let names = || [&buyer.name, &document.customer_name].into_iter().flatten();
    let address = document.customer_address.iter().flat_map(|it| [&it.line1, &it.line2, &it.city, &it.state]);
    let fields =
        || document.custom_fields.iter().filter_map(|it| Some((it.name.as_deref()?, it.value.as_deref()?)));
    let signs = [
        (buyer.is_reverse_charged, "it is marked for the reverse charge"),
        (names().any(|name| has_legal_form(name, country)), "its name has a legal form"),
        (names().any(|name| search.in_text(name)), "its name holds a tax number"),
        (address.flatten().any(|line| search.in_text(line)), "its address holds a tax number"),
        (fields().any(|(name, value)| search.in_field(name, value)), "a custom field holds a tax number"),
        (document.all_metadata().any(|it| in_metadata(&search, it)), "the metadata holds a tax number"),
    ];
    signs.into_iter().find_map(|(holds, words)| holds.then_some(words))
}

pub(in crate::stripe) fn sign_on_customer(
    settings: &Settings,
    customer: &Customer,
    buyer: &Buyer,
) -> Option<&'static str> {
    let signs = [
        (text(customer.business_name.as_deref()).is_some(), "it has a business name in Stripe"),
        (customer.tax_ids.as_ref().is_some_and(|it| !it.data.is_empty()), "it has been given a tax id since"),
        (in_metadata(&search(settings, buyer), &customer.metadata), "its metadata holds a tax number"),
    ];
    signs.into_iter().find_map(|(holds, words)| holds.then_some(words))
}

pub(in crate::stripe) fn lacks_tax_id(sign: &str) -> Stop {
    person(
        "business-without-tax-id",
        format!("The invoice has no tax id for the customer, who seems to be a business: {sign}."),
        format!(
            "Give the tax id as `kwit_buyer_tax_id` in the invoice's metadata. Or set `{CONSUMER_KEY}` there: `true` for a consumer, `false` for a business that has no tax id. Then run it again."
        ),
    )
}

fn search(settings: &Settings, buyer: &Buyer) -> Search {
    Search::new(&settings.seller.tax_id(), buyer.home().is_none_or(|(country, _)| country == "PL"))
}

fn in_metadata(search: &Search, metadata: &Metadata) -> bool {
    metadata.pairs().any(|(key, value)| search.under_label(key, value))
}
