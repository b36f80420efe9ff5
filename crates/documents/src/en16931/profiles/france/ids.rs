//! Finds the SIREN and the SIRET of a party in a JSON invoice, and puts them where the platforms look.

use super::{DIRECTORY, SIREN, SIRET};
use crate::en16931::write::{Endpoint, Id, Ids, TradeParty, UnplacedIds, as_registered};

/// The SIREN is the legal id, and a SIRET is left to become the party's identifier.
pub(super) fn place_legal_id(party: &TradeParty<'_>, unplaced: &mut UnplacedIds, ids: &mut Ids) {
    let Some(siren) = siren(party) else {
        ids.legal = unplaced.take_legal_or_tax_id();
        return;
    };
    // A small business has no VAT id, yet its exempt lines need a tax number. That is its SIREN.
    if party.is_seller() && party.tax_id.is_none() {
        ids.tax = Some(siren.clone());
    }
    ids.legal = Some(Id::in_scheme(SIREN, siren));
    let unless_siren = unplaced.legal_id.take().filter(|_| legal_id_in(party, SIREN).is_none());
    unplaced.legal_id = siret(party).map(|siret| Id::in_scheme(SIRET, siret)).or(unless_siren);
}

/// The party's SIREN as an address in the directory, or else its email address.
pub(super) fn default_endpoint(party: &TradeParty<'_>) -> Option<Endpoint> {
    let in_directory = siren(party).map(|address| Endpoint { scheme: DIRECTORY.to_owned(), address });
    in_directory.or_else(|| Endpoint::email_of(party))
}

/// From the legal id, or else the end of a French VAT id or the start of a SIRET.
pub(super) fn siren(party: &TradeParty<'_>) -> Option<String> {
    let stated = legal_id_in(party, SIREN).filter(|_| siret(party).is_none());
    let derived = || Some(party.vat_id()?.strip_prefix("FR")?.get(2..)?.to_owned());
    stated.or_else(derived).or_else(|| Some(siret(party)?.get(..9)?.to_owned()))
}

fn siret(party: &TradeParty<'_>) -> Option<String> {
    legal_id_in(party, SIRET).filter(|id| id.len() == 14)
}

/// The legal id, if it is in this scheme. One without a scheme counts too if the party is in France.
fn legal_id_in(party: &TradeParty<'_>, scheme: &str) -> Option<String> {
    let is_french = party.address.is_some_and(|address| address.country.0 == "FR");
    let id = party.legal_id.filter(|id| id.scheme.as_deref().map_or(is_french, |own| own == scheme))?;
    Some(as_registered(scheme, &id.value))
}
