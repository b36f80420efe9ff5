//! A credential's fields, as the user gives them. Errors are for the user and quote no secret.

use kwit_core::{
    Channel, Secret, TaxId,
    connector::{Account, Halt, Material},
};
use kwit_documents::Identifier;
use serde_json::{Map, Value, json};

use super::{
    carrier::Via,
    mail::{Relay, Tls, mailbox},
    problems, route,
};

/// What is the seller's own, even where the rest is borrowed.
const SELLER: &[&str] = &["tax_id", "participant_id"];
const ACCESS_POINT: &[&str] = &["access_point", "api_key"];
pub const CERTIFICATE: [&str; 4] = ["certificate", "private_key", "pkcs12", "password"];
const RELAY: &[&str] = &["smtp_host", "smtp_port", "smtp_tls", "smtp_user", "smtp_password"];
const MAILBOXES: &[&str] = &["mail_from", "portal_email"];

pub struct Credential {
    pub seller: TaxId,
    pub access_point: Option<Via>,
    /// Empty unless the access point is reached by a hand-off.
    pub api_key: Secret<String>,
    /// The sender, for an invoice whose seller has no Peppol address.
    pub participant_id: Option<String>,
    pub relay: Option<Relay>,
}

struct Fields<'a>(&'a Map<String, Value>);

impl Credential {
    pub fn of(account: Account<'_>) -> Result<Self, Halt> {
        Self::read(account.credential).map_err(|flaw| problems::halt(problems::unusable(flaw)))
    }

    pub fn read(material: &Material) -> Result<Self, String> {
        let fields = Fields::of(material)?;
        let seller = fields.text("tax_id")?.map(|id| TaxId::new(&id)).filter(|id| !id.as_str().is_empty());
        let (access_point, api_key) = fields.access_point()?;
        Ok(Self {
            seller: seller.ok_or("The credential needs `tax_id`: the seller's VAT id, with its country.")?,
            access_point,
            api_key: Secret::new(api_key),
            participant_id: fields.text("participant_id")?.map(|id| participant(&id)).transpose()?,
            relay: fields.relay()?,
        })
    }

    pub fn check_for(&self, channel: Channel) -> Result<(), &'static str> {
        match (channel, self.access_point, &self.relay) {
            (Channel::Peppol, _, Some(_)) => Err("E-mail is for DE-XRECHNUNG. PEPPOL takes no `smtp_host`."),
            (Channel::Peppol, None, _) => Err("A PEPPOL credential needs `access_point`."),
            (_, None, None) => Err("A DE-XRECHNUNG credential needs `smtp_host`, `access_point` or both."),
            _ => Ok(()),
        }
    }

    pub fn carriers(&self) -> impl Iterator<Item = Via> + use<> {
        self.access_point.into_iter().chain(self.relay.as_ref().map(|_| Via::Mail))
    }

    pub fn kind(&self) -> &'static str {
        match (self.access_point, &self.relay) {
            (Some(Via::As4), Some(_)) => "as4+mail",
            (Some(Via::Phoss), Some(_)) => "phoss+mail",
            (Some(Via::Peppyrus), Some(_)) => "peppyrus+mail",
            (via, _) => via.unwrap_or(Via::Mail).as_str(),
        }
    }
}

/// The lender's access point and relay. Its mailboxes serve unless the borrower has its own.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let (own, lender) = (Fields::of(own)?, Fields::of(lender)?);
    // Another host beside the lender's password would give that password away.
    if let Some(name) = own.first_of(&[ACCESS_POINT, &CERTIFICATE, RELAY].concat()) {
        return Err(format!("A credential with `uses` borrows `{name}`, so it cannot have its own."));
    }
    let lent = lender.0.iter().filter(|(name, _)| !SELLER.contains(&name.as_str()));
    let given = own.0.iter().filter(|(name, _)| own.has(name));
    Ok(Secret::new(lent.chain(given).map(|(name, value)| (name.clone(), value.clone())).collect()))
}

pub fn for_sandbox(channel: Channel, seller: &TaxId) -> Material {
    let mut fields = json!({"tax_id": seller, "participant_id": "9915:sandbox-seller"});
    fields["access_point"] = json!("own");
    if channel == Channel::DeXrechnung {
        fields["smtp_host"] = json!("sandbox.invalid");
        fields["smtp_tls"] = json!("off");
        fields["mail_from"] = json!("seller@sandbox.invalid");
    }
    Secret::new(fields)
}

fn participant(text: &str) -> Result<String, &'static str> {
    let bare = text.trim_start_matches("iso6523-actorid-upis::");
    let parts = bare.split_once(':').map(|(scheme, value)| (scheme.trim(), value.trim()));
    parts
        .filter(|(_, value)| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic()))
        .and_then(|(scheme, value)| {
            route::participant(&Identifier { scheme: Some(scheme.to_owned()), value: value.to_owned() })
        })
        .ok_or("`participant_id` is a scheme of four digits and an id, as in 9930:DE123456789.")
}

impl<'a> Fields<'a> {
    fn of(material: &'a Material) -> Result<Self, String> {
        let fields = material.expose().as_object().ok_or("A credential is a JSON object.")?;
        let known = [SELLER, ACCESS_POINT, &CERTIFICATE, RELAY, MAILBOXES].concat();
        match fields.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => {
                Err(format!("This credential has no `{name:.40}`. Its fields are {}.", known.join(", ")))
            }
            None => Ok(Self(fields)),
        }
    }

    fn access_point(&self) -> Result<(Option<Via>, String), String> {
        let named = self.text("access_point")?.map(|name| name.to_ascii_lowercase());
        if let Some(name) = self.first_of(&CERTIFICATE).filter(|_| named.as_deref() != Some("own")) {
            return Err(format!("`{name}` goes with the access point `own`."));
        }
        let via = match named.as_deref() {
            Some("own") if self.has("api_key") => {
                return Err("The access point `own` takes no `api_key`.".into());
            }
            Some("own") => return Ok((Some(Via::As4), String::new())),
            Some("phoss") => Via::Phoss,
            Some("peppyrus") => Via::Peppyrus,
            None if self.first_of(ACCESS_POINT).is_none() => return Ok((None, String::new())),
            _ => return Err("`access_point` must be `peppyrus`, `phoss` or `own`.".to_owned()),
        };
        match self.text("api_key")? {
            Some(key) if key.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Ok((Some(via), key)),
            Some(_) => Err("`api_key` is sent as a header, so it must be plain ASCII on one line.".into()),
            None => Err(format!("The access point `{}` needs `api_key`.", via.as_str())),
        }
    }

    fn relay(&self) -> Result<Option<Relay>, String> {
        let Some(host) = self.text("smtp_host")? else {
            let stray = self.first_of(RELAY).or(self.first_of(MAILBOXES));
            return stray.map_or(Ok(None), |name| Err(format!("`{name}` needs `smtp_host`.")));
        };
        let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
        let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        if !is_name && host.parse::<std::net::IpAddr>().is_err() {
            return Err(
                "`smtp_host` is a name alone, such as smtp.example.com. The port is `smtp_port`.".into()
            );
        }
        let port = self.text("smtp_port")?.map(|port| port.parse::<std::num::NonZeroU16>()).transpose();
        let port = port.map_err(|_| "`smtp_port` is a number, usually 587 or 465.")?.map(u16::from);
        let tls = match self.text("smtp_tls")?.map(|word| word.to_ascii_lowercase()).as_deref() {
            Some("tls") => Tls::FromStart,
            None if port == Some(465) => Tls::FromStart,
            Some("starttls") | None => Tls::ByUpgrade,
            Some("off") => Tls::Off,
            Some(_) => return Err("`smtp_tls` must be `starttls`, `tls` or, on loopback, `off`.".into()),
        };
        // A password may begin or end with a space.
        let password = self.exact("smtp_password")?.map(|it| it.trim_end_matches(['\r', '\n']).to_owned());
        let login = match (self.text("smtp_user")?, password.filter(|it| !it.is_empty())) {
            (Some(user), Some(password)) => Some((user, Secret::new(password))),
            (None, None) => None,
            _ => return Err("`smtp_user` and `smtp_password` go together.".into()),
        };
        Ok(Some(Relay {
            host,
            port: port.unwrap_or(if tls == Tls::FromStart { 465 } else { 587 }),
            tls,
            login,
            from: self.mailbox("mail_from")?.ok_or("`smtp_host` needs `mail_from`, the sender's address.")?,
            portal: self.mailbox("portal_email")?,
        }))
    }

    fn mailbox(&self, name: &str) -> Result<Option<String>, String> {
        let flaw = || format!("`{name}` is one address and no more, such as invoices@example.com.");
        self.text(name)?.map(|text| mailbox(&text).ok_or_else(flaw)).transpose()
    }

    fn has(&self, name: &str) -> bool {
        self.text(name) != Ok(None)
    }

    fn first_of(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.has(name))
    }

    /// Without the white space that pasting brings.
    fn text(&self, name: &str) -> Result<Option<String>, String> {
        Ok(self.exact(name)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    fn exact(&self, name: &str) -> Result<Option<String>, String> {
        match self.0.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(Value::Number(number)) if number.is_u64() => Ok(Some(number.to_string())),
            Some(_) => Err(format!("`{name}` must be text.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relay(changes: Value) -> Material {
        let mut fields = json!({"tax_id": "de 123 456 789", "smtp_host": " Relay.Example\n",
            "smtp_user": "acme", "smtp_password": " hush\r\n", "mail_from": "out@acme.example"});
        fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Secret::new(fields)
    }

    #[test]
    fn a_relay_is_read_as_people_type_it() {
        let read = |changes| Credential::read(&relay(changes)).unwrap();
        let plain = read(json!({}));
        assert_eq!((plain.seller.as_str(), plain.kind()), ("DE123456789", "mail"));
        let Relay { host, port, tls, login, .. } = plain.relay.unwrap();
        assert_eq!((&*host, port, tls), ("relay.example", 587, Tls::ByUpgrade));
        assert_eq!(login.unwrap().1.expose(), " hush");
        for changes in [json!({"smtp_port": 465}), json!({"smtp_port": "465"}), json!({"smtp_tls": "TLS"})] {
            let relay = read(changes).relay.unwrap();
            assert_eq!((relay.port, relay.tls), (465, Tls::FromStart));
        }
    }

    #[test]
    fn a_flaw_is_named_and_no_secret_quoted() {
        for (changes, words) in [
            (json!({"tax_id": "-"}), "needs `tax_id`"),
            (json!({"smtp_host": "relay.example:587"}), "`smtp_port`"),
            (json!({"smtp_host": null}), "needs `smtp_host`"),
            (json!({"smtp_port": 70000}), "is a number"),
            (json!({"smtp_user": ""}), "go together"),
            (json!({"mail_from": "Acme <out@acme.example>"}), "one address"),
            (json!({"api_key": "hush"}), "`access_point` must be"),
            (json!({"access_point": "phoss"}), "needs `api_key`"),
            (json!({"access_point": "phoss", "api_key": "hush\nhush"}), "one line"),
            (json!({"participant_id": "DE123456789"}), "four digits"),
            (json!({"smtp_pasword": "hush"}), "has no `smtp_pasword`"),
        ] {
            let flaw = Credential::read(&relay(changes)).err().unwrap();
            assert!(flaw.contains(words) && !flaw.contains("hush"), "{flaw}");
        }
    }

    #[test]
    fn a_borrower_gets_the_relay_and_cannot_point_it_elsewhere() {
        let lender = relay(json!({"participant_id": "9930:DE123456789"}));
        let own = Secret::new(json!({"tax_id": "DE999999999", "mail_from": "out@beta.example"}));
        let borrowed = Credential::read(&borrow(&own, &lender).unwrap()).unwrap();
        assert_eq!((borrowed.seller.as_str(), borrowed.participant_id), ("DE999999999", None));
        let relay = borrowed.relay.unwrap();
        assert_eq!((&*relay.host, &*relay.from), ("relay.example", "out@beta.example"));
        let own = Secret::new(json!({"tax_id": "DE999999999", "smtp_host": "other.example"}));
        assert!(borrow(&own, &lender).unwrap_err().contains("`smtp_host`"));
    }
}
