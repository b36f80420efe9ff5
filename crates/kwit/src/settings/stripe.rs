//! Where Stripe and the bank's exchange rates are.

use kwit_networks::{SettingsReader, on_loopback};
use kwit_sources::StripeAddresses;

pub fn addresses(reader: &mut SettingsReader<'_>) -> Result<StripeAddresses, String> {
    let (stripe, nbp) = (reader.url_override("stripe.url")?, reader.url_override("nbp.url")?);
    let origin = on_loopback(&stripe).map(|url| url.trim_end_matches("/v1").trim_end_matches("/stripe"));
    let origin = origin.or(reader.is_sandbox().then_some(reader.sandbox.origin));
    let default = origin.map_or_else(StripeAddresses::live, StripeAddresses::sandbox);
    Ok(StripeAddresses { stripe: stripe.unwrap_or(default.stripe), nbp: nbp.unwrap_or(default.nbp) })
}
