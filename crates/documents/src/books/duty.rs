//! The duty to file at home, which delivering an invoice to its buyer does not meet.

use jiff::civil::{Date, date};
use kwit_core::{Channel, Facts, Finding};

/// For the largest sellers. The others followed in April.
const KSEF_MANDATORY_FROM: Date = date(2026, 2, 1);

/// For a Polish seller's invoice to a business on any other channel: KSeF, and the warning for when it is not there too.
pub fn unfiled_at_home(facts: &Facts) -> Option<(Channel, Finding)> {
    // Nobody is on Peppol as a consumer.
    let is_business = facts.channel == Channel::Peppol || facts.buyer.tax_id.is_some();
    let is_polish = facts.seller.country() == Some("PL");
    (is_polish && is_business && facts.channel != Channel::PlKsef && facts.issue_date >= KSEF_MANDATORY_FROM).then(|| {
        let message = format!(
            "a seller that is established in Poland must issue an invoice to a business in KSeF, also to one abroad, \
             and {0} does not do that; unless you file it there yourself, hand it in for PL-KSEF with \
             `copy_to_channel` {0}",
            facts.channel
        );
        (Channel::PlKsef, Finding::warning("not-in-ksef", message))
    })
}
