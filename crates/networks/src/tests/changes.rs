//! Laying a change over a stored credential, for every channel, login method and field.

use kwit_core::{
    Channel, Secret, TaxId,
    spec::{Borrowing, ChannelSpec, Field, LoginMethod},
};
use serde_json::{Value, json};

use crate::specs;

fn spec(channel: Channel) -> &'static ChannelSpec {
    specs().find(|spec| spec.channel == channel).unwrap()
}

fn merged(spec: &ChannelSpec, stored: &Value, given: Value, borrows: bool) -> Result<Value, String> {
    let (seller, stored) = (TaxId::new("PL9999999999"), Secret::new(stored.clone()));
    spec.credential.merge(&seller, &stored, &Secret::new(given), borrows).map(|it| it.expose().clone())
}

fn login(method: &LoginMethod, age: &str) -> Value {
    let selector = method.selector.map(|(field, value)| (field.name, value.to_owned()));
    method.fields.iter().map(|field| (field.name, format!("{age} {}", field.name))).chain(selector).collect()
}

/// Without those for OAuth, which cannot stand beside a password.
fn options(spec: &ChannelSpec) -> impl Iterator<Item = &Field> {
    spec.credential
        .options
        .iter()
        .filter(|it| !it.stale_after.iter().any(|name| ["smtp_password", "imap_password"].contains(name)))
}

/// A credential with every field that the method allows.
fn full(spec: &ChannelSpec, method: &LoginMethod) -> Value {
    let mut fields = login(method, "old");
    for field in [&spec.credential.seller].into_iter().chain(options(spec)) {
        fields[field.name] = json!(format!("old {}", field.name));
    }
    fields
}

fn every_method() -> impl Iterator<Item = (&'static ChannelSpec, &'static LoginMethod)> {
    specs().flat_map(|spec| spec.credential.methods.iter().map(move |method| (spec, method)))
}

fn names(fields: &Value) -> String {
    let mut names: Vec<_> = fields.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn a_change_that_is_empty_blank_or_repeated_changes_nothing() {
    for (spec, method) in every_method() {
        let stored = full(spec, method);
        let blank = spec.credential.fields().iter().map(|field| (field.name, " ")).collect();
        for given in [json!({}), blank, stored.clone()] {
            assert_eq!(merged(spec, &stored, given, false).as_ref(), Ok(&stored), "{}", method.id);
        }
    }
}

#[test]
fn changing_one_field_keeps_all_that_is_not_tied_to_it() {
    for (spec, method) in every_method() {
        let (stored, fields) = (full(spec, method), spec.credential.fields());
        for field in method.fields.iter().chain(options(spec)) {
            let result = merged(spec, &stored, json!({field.name: "new"}), false);
            if let Some(secret) = method.fields.iter().find(|it| it.sent_to.contains(&field.name)) {
                assert!(result.unwrap_err().contains(&format!("give `{}` again", secret.name)));
                continue;
            }
            let mut expected = stored.clone();
            expected[field.name] = json!("new");
            for stale in fields.iter().filter(|it| it.stale_after.contains(&field.name)) {
                expected.as_object_mut().unwrap().remove(stale.name);
            }
            assert_eq!(result, Ok(expected), "{} {}", spec.channel, field.name);
        }
    }
}

#[test]
fn null_clears_an_option_with_its_parts_and_nothing_else() {
    for (spec, method) in every_method() {
        let stored = full(spec, method);
        // To clear a port is to move to another server.
        for option in options(spec).filter(|it| it.name != "imap_port") {
            let result = merged(spec, &stored, json!({option.name: null}), false).unwrap();
            assert_eq!(result.get(option.name), None);
            let is_apart = |it: &&Field| it.name != option.name && it.part_of.is_none();
            for other in spec.credential.fields().into_iter().filter(is_apart) {
                assert_eq!(result.get(other.name), stored.get(other.name), "{}", option.name);
            }
        }
    }
}

#[test]
fn another_way_to_log_in_replaces_the_old_login_and_keeps_every_option() {
    for (spec, old) in every_method() {
        // A method with no selector is chosen by clearing the other's.
        for new in spec.credential.methods {
            let mut given = login(new, "new");
            if let (Some((selector, _)), None) = (old.selector, new.selector) {
                given[selector.name] = Value::Null;
            }
            let mut expected = full(spec, new);
            expected.as_object_mut().unwrap().extend(login(new, "new").as_object().unwrap().clone());
            assert_eq!(
                merged(spec, &full(spec, old), given, false),
                Ok(expected),
                "{} to {}",
                old.id,
                new.id
            );
        }
    }
}

#[test]
fn borrowing_drops_the_own_login_and_keeps_the_options() {
    for (spec, method) in every_method() {
        let stored = full(spec, method);
        let result = merged(spec, &stored, json!({}), true).unwrap();
        for field in spec.credential.fields() {
            let kept = stored.get(field.name).filter(|_| field.borrowing != Borrowing::Lent);
            assert_eq!(result.get(field.name), kept, "{}", field.name);
        }
    }
}

/// What a description says is lent must be what the connector refuses to let a borrower have.
#[test]
fn the_lent_fields_are_those_that_a_borrower_cannot_have() {
    for connector in super::connectors() {
        let spec = connector.spec();
        let lender = Secret::new(login(&spec.credential.methods[0], "lent"));
        for field in spec.credential.fields() {
            let borrowed = connector.borrow_credential(&Secret::new(json!({field.name: "own"})), &lender);
            assert_eq!(borrowed.is_err(), field.borrowing == Borrowing::Lent, "{}", field.name);
        }
    }
}

#[test]
fn a_password_goes_with_its_key_and_a_key_outlives_its_certificate() {
    let ksef = spec(Channel::PlKsef);
    let stored = full(ksef, &ksef.credential.methods[0]);
    let left = |given| names(&merged(ksef, &stored, given, false).unwrap());
    let offline = "offline_certificate offline_password offline_private_key";
    assert_eq!(
        left(json!({"certificate": "new"})),
        format!("certificate context nip {offline} password private_key")
    );
    assert_eq!(
        left(json!({"certificate": "new", "private_key": "new"})),
        format!("certificate context nip {offline} private_key")
    );
    assert_eq!(
        left(json!({"certificate": "-----BEGIN PRIVATE KEY-----"})),
        format!("certificate context nip {offline}")
    );
    assert_eq!(left(json!({"pkcs12": "new"})), format!("context nip {offline} pkcs12"));
    assert_eq!(left(json!({"token": "new", "offline_certificate": null})), "context nip token");
}

#[test]
fn a_relay_and_an_access_point_change_apart_and_no_secret_moves_to_another_server() {
    let xrechnung = spec(Channel::DeXrechnung);
    let stored = full(xrechnung, &xrechnung.credential.methods[1]);
    let change = |given| merged(xrechnung, &stored, given, false);
    assert_eq!(
        names(&change(json!({"smtp_host": null})).unwrap()),
        "access_point api_key imap_folder imap_host imap_password imap_port imap_removed_mail imap_tls imap_user participant_id tax_id"
    );
    let by_mail = change(json!({"access_point": null})).unwrap();
    assert_eq!((by_mail.get("api_key"), &by_mail["smtp_password"]), (None, &stored["smtp_password"]));
    for moved in [
        json!({"smtp_host": "other"}),
        json!({"smtp_port": 25}),
        json!({"imap_host": "other"}),
        json!({"imap_port": null}),
        json!({"access_point": "phoss"}),
    ] {
        assert!(change(moved).unwrap_err().contains("never sends a stored secret"));
    }
    assert_eq!(
        change(json!({"smtp_host": "other", "smtp_password": "new"})).unwrap()["smtp_user"],
        stored["smtp_user"]
    );
}

#[test]
fn a_branch_stays_one_until_its_id_is_cleared() {
    let stored = json!({"internal_id": "9999999999-00013", "token": "old"});
    let change = |given| merged(spec(Channel::PlKsef), &stored, given, false).unwrap();
    assert_eq!(names(&change(json!({"nip": "9999999999", "token": "new"}))), "internal_id token");
    assert_eq!(change(json!({"internal_id": null})), json!({"nip": "9999999999", "token": "old"}));
}
