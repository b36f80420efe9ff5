//! Whether an invoice goes by Peppol or by e-mail, and between which addresses.

use kwit_core::{Channel, EmailAddress, Problem};
use kwit_documents::{Identifier, Routing, Syntax, check_leitweg_id};

use super::{carrier::Via, credential::Credential, problems};

const LEITWEG: &str = "0204";
/// How the ids of the bodies that receive through the federal portal begin. Those with 993 are federal too,
/// but have systems of their own.
const SERVED_BY_PORTAL: [&str; 2] = ["991-", "992-"];

#[derive(Debug, PartialEq, Eq)]
pub struct Choice {
    pub via: Via,
    pub sender: String,
    pub receiver: String,
}

/// Takes the route that the receiver's electronic address names or, if the credential lacks that one,
/// the other. Once an `earlier` attempt has taken a route, no other is considered.
pub fn choose(
    channel: Channel,
    routing: &Routing,
    credential: &Credential,
    earlier: Option<Via>,
) -> Result<Choice, Box<Problem>> {
    let address = routing.receiver().endpoint.as_ref();
    let leitweg = leitweg_id(routing).filter(|_| channel == Channel::DeXrechnung);

    // A hybrid PDF is no Peppol document.
    let (is_hybrid, mail_address) = (routing.syntax == Syntax::FacturX, routing.mailbox());

    let by_peppol = || {
        let via = credential.access_point.filter(|_| !is_hybrid)?;
        let receiver = address.and_then(participant).or_else(|| Some(format!("{LEITWEG}:{}", leitweg?)))?;
        let sender = routing.sender().endpoint.as_ref().and_then(participant);
        let sender = sender.or_else(|| credential.participant_id.clone());
        Some(sender.map(|sender| Choice { via, sender, receiver }).ok_or_else(problems::no_sender))
    };
    let by_mail = || {
        let relay = credential.mail.as_ref()?;
        // The portal drops, in silence, what is for a buyer that it does not serve.
        let is_served = leitweg.is_some_and(|id| SERVED_BY_PORTAL.iter().any(|start| id.starts_with(start)));
        let receiver = match mail_address {
            Some(address) => address.parse().ok(),
            None => Some(relay.portal.clone().filter(|_| is_served)?),
        };
        let choice = |to: EmailAddress| Choice {
            via: Via::Mail,
            sender: relay.from.to_string(),
            receiver: to.to_string(),
        };
        Some(receiver.map(choice).ok_or_else(problems::bad_mailbox))
    };

    let choice = match earlier {
        Some(Via::Mail) => by_mail(),
        Some(_) => by_peppol(),
        None if mail_address.is_some() => by_mail().or_else(by_peppol),
        None => by_peppol().or_else(by_mail),
    };
    let lacking = || match earlier {
        Some(via) => problems::route_gone(via),
        None if mail_address.is_some() && channel == Channel::DeXrechnung => problems::no_relay(),
        None if address.and_then(participant).is_some() => problems::no_access_point(),
        None => problems::no_address(),
    };
    choice.ok_or_else(lacking).flatten().map_err(Box::new)
}

/// The buyer's reference counts only if it is a Leitweg-ID to its last digit, and no Peppol
/// address says otherwise.
fn leitweg_id(routing: &Routing) -> Option<&str> {
    match &routing.receiver().endpoint {
        Some(address) if address.scheme.as_deref() == Some(LEITWEG) => Some(&address.value),
        Some(address) if participant(address).is_some() => None,
        _ => routing.buyer_reference.as_deref().filter(|id| check_leitweg_id(id).is_ok()),
    }
}

/// Peppol's schemes are four digits. The others are such as e-mail and X.400.
pub fn participant(address: &Identifier) -> Option<String> {
    let scheme = address.scheme.as_deref()?;
    let is_peppols = scheme.len() == 4 && scheme.bytes().all(|byte| byte.is_ascii_digit());
    is_peppols.then(|| format!("{scheme}:{}", address.value))
}

#[cfg(test)]
mod tests {
    use kwit_core::Secret;
    use kwit_documents::RoutingParty;
    use serde_json::{Value, json};

    use super::*;

    const FEDERAL: &str = "991-33333TEST-33";
    const TOWN: &str = "04011000-12345-03";

    fn party(address: &str) -> RoutingParty {
        let (scheme, value) = address.split_once(':').unwrap();
        let endpoint = Identifier { scheme: Some(scheme.to_owned()), value: value.to_owned() };
        RoutingParty { endpoint: Some(endpoint), ..RoutingParty::default() }
    }

    fn routing(address: &str, reference: &str) -> Routing {
        Routing {
            syntax: Syntax::UblInvoice,
            customization_id: String::new(),
            profile_id: None,
            number: "1".to_owned(),
            issue_date: jiff::civil::date(2027, 2, 2),
            type_code: "380".to_owned(),
            buyer_reference: Some(reference.to_owned()),
            seller: party("EM:seller@seller.example"),
            buyer: party(address),
        }
    }

    /// `has` names what the credential holds. The answer is the receiver, or the problem's code.
    fn route(has: &str, address: &str, reference: &str, earlier: Option<Via>) -> String {
        let mut fields = json!({"tax_id": "DE123456789"});
        for (word, name, value) in [
            ("point", "access_point", "phoss"),
            ("point", "api_key", "hush"),
            ("sender", "participant_id", "9930:DE123456789"),
            ("relay", "smtp_host", "relay.example"),
            ("relay", "mail_from", "seller@seller.example"),
            ("portal", "portal_email", "in@portal.example"),
        ] {
            fields[name] = if has.contains(word) { value.into() } else { Value::Null };
        }
        let credential = Credential::read(&Secret::new(fields)).unwrap();
        choose(Channel::DeXrechnung, &routing(address, reference), &credential, earlier)
            .map_or_else(|it| it.code, |it| it.receiver)
    }

    #[test]
    fn the_buyers_address_decides_and_the_other_route_stands_in() {
        let (all, mail) = ("point sender relay portal", "EM:in@buyer.example");
        let (federal, town) = (&*format!("0204:{FEDERAL}"), &*format!("0204:{TOWN}"));
        for (has, address, reference, expected) in [
            (all, mail, FEDERAL, "in@buyer.example"),
            (all, federal, "anything", federal),
            ("point sender", mail, TOWN, town),
            ("point sender", mail, "04011000-12345-34", "no-route"),
            ("point", federal, FEDERAL, "no-sender-address"),
            ("relay portal", federal, FEDERAL, "in@portal.example"),
            ("relay portal", town, TOWN, "no-route"),
            ("relay portal", "0204:992-90009-96", "992-90009-96", "in@portal.example"),
            ("relay portal", "0204:993-80114-93", "993-80114-93", "no-route"),
            ("relay portal", "0204:99100000-1-00", "99100000-1-00", "no-route"),
            ("relay portal", "9930:DE999999999", FEDERAL, "no-route"),
            ("relay", federal, FEDERAL, "no-route"),
            (all, "EM:a@buyer.example, b@buyer.example", FEDERAL, "bad-mail-address"),
            (all, "AS:elsewhere", "order 7", "no-route"),
        ] {
            assert_eq!(route(has, address, reference, None), expected, "{has}, to {address}");
        }
    }

    #[test]
    fn a_self_billed_invoice_goes_from_the_buyer_to_the_seller() {
        let specification = "urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:selfbilling:3.0";
        let routing = Routing {
            customization_id: specification.to_owned(),
            seller: party("0208:0999999922"),
            ..routing("0208:0888888895", "order 7")
        };
        let fields = json!({"tax_id": "BE0999999922", "access_point": "phoss", "api_key": "hush"});
        let credential = Credential::read(&Secret::new(fields)).unwrap();
        let Choice { sender, receiver, .. } = choose(Channel::Peppol, &routing, &credential, None).unwrap();
        assert_eq!([sender, receiver], ["0208:0888888895", "0208:0999999922"]);
    }

    #[test]
    fn a_route_once_taken_is_kept() {
        let federal = &*format!("0204:{FEDERAL}");
        assert_eq!(route("relay portal", federal, FEDERAL, Some(Via::Phoss)), "route-gone");
        assert_eq!(route("point sender", "EM:in@buyer.example", FEDERAL, Some(Via::Mail)), "route-gone");
        assert_eq!(
            route("point sender relay portal", federal, FEDERAL, Some(Via::Mail)),
            "in@portal.example"
        );
        assert_eq!(route("point sender relay", "EM:in@buyer.example", FEDERAL, Some(Via::Peppyrus)), federal);
    }
}
