//! Each channel's description of its credential agrees with what its connector does.

use std::collections::BTreeSet;

use kwit_core::{
    Channel, Secret, TaxId,
    connector::{Connector, Material},
    spec::{ChannelSpec, Field, FieldKind, LoginMethod},
};
use serde_json::{Value, json};

use super::{CheckCredential, connectors};
use crate::{credential_values::FIELDS_READ, specs};

fn example(spec: &ChannelSpec) -> Value {
    spec.credential.example.iter().copied().collect()
}

/// The example's seller, and a made-up value for each field that the method requires.
fn smallest(spec: &ChannelSpec, method: &LoginMethod) -> Value {
    let seller = spec.credential.seller.name;
    let mut fields = json!({seller: example(spec)[seller]});
    for field in method.required_fields() {
        let passes = |value: &&str| field.check.is_none_or(|check| check(value).is_ok());
        fields[field.name] = json!(["sample", "sample@mail.example"].into_iter().find(passes).unwrap());
    }
    // It is not required, since OAuth may take its place.
    if method.id == "mailbox" {
        fields["imap_password"] = json!("sample");
    }
    if let Some((field, value)) = method.selector {
        fields[field.name] = json!(value);
    }
    fields
}

fn without(mut fields: Value, field: &Field) -> Material {
    fields.as_object_mut().unwrap().remove(field.name);
    Secret::new(fields)
}

/// The two checks that the engine makes before it tries a credential.
fn upload(connector: &dyn Connector, fields: Value) -> Result<(), String> {
    let material = Secret::new(fields);
    connector.spec().check_credential(&material, false)?;
    connector.read_credential(&material).map(drop)
}

#[test]
fn the_described_fields_are_exactly_those_that_the_connector_reads() {
    for connector in connectors() {
        let spec = connector.spec();
        FIELDS_READ.take();
        for method in spec.credential.methods {
            // A made-up certificate is refused, but only after it has been read.
            connector.read_credential(&Secret::new(smallest(spec, method))).ok();
        }
        let unsupported = spec.credential.unsupported.iter().flat_map(|it| it.fields);
        let described: BTreeSet<_> =
            spec.credential.fields().into_iter().chain(unsupported).map(|it| it.name).collect();
        assert_eq!(FIELDS_READ.take(), described, "{}", spec.channel);
    }
}

#[test]
fn each_example_and_each_sandbox_credential_is_well_formed() {
    for connector in connectors() {
        let spec = connector.spec();
        let seller: TaxId = connector.read_credential(&Secret::new(example(spec))).unwrap().seller;
        assert_eq!(upload(&*connector, example(spec)), Ok(()));
        assert_eq!(example(spec)[spec.credential.seller.name], spec.credential.seller_value(&seller));
        assert_eq!(spec.check_credential(&connector.sandbox_credential(&seller), false), Ok(()));
    }
}

#[test]
fn the_required_fields_are_needed_and_are_enough() {
    for connector in connectors() {
        let spec = connector.spec();
        for method in spec.credential.methods {
            let fields = smallest(spec, method);
            assert_eq!(spec.check_credential(&Secret::new(fields.clone()), false), Ok(()));
            if method.fields.iter().all(|it| !matches!(it.kind, FieldKind::PemFile | FieldKind::BinaryFile)) {
                assert_eq!(upload(&*connector, fields.clone()), Ok(()));
            }
            for field in method.fields.iter().filter(|field| field.required).chain([&spec.credential.seller])
            {
                let lacking = without(fields.clone(), field);
                let error = spec.check_credential(&lacking, false).unwrap_err();
                assert!(error.contains(&format!("`{}`", field.name)), "{error}");
                assert!(
                    connector.read_credential(&lacking).is_err(),
                    "{} needs no {}",
                    spec.channel,
                    field.name
                );
            }
        }
    }
}

#[test]
fn a_borrower_needs_only_its_seller() {
    for spec in specs() {
        let seller = spec.credential.seller.name;
        let own = Secret::new(json!({seller: example(spec)[seller]}));
        assert_eq!(spec.check_credential(&own, true), Ok(()));
        assert!(spec.check_credential(&own, false).is_err());
        assert!(spec.check_credential(&Secret::new(json!({})), true).is_err());
    }
}

#[test]
fn an_unknown_field_is_refused_on_upload_and_ignored_once_stored() {
    for connector in connectors() {
        let mut fields = example(connector.spec());
        fields["colour"] = Value::Null;
        assert!(upload(&*connector, fields.clone()).unwrap_err().contains("unknown field `colour`"));
        assert!(connector.read_credential(&Secret::new(fields)).is_ok());
    }
}

#[test]
fn peppol_ignores_blank_mail_fields_and_says_where_others_belong() {
    let peppol = specs().find(|spec| spec.channel == Channel::Peppol).unwrap();
    let with_host = |host: Value| {
        let mut fields = example(peppol);
        fields["smtp_host"] = host;
        peppol.check_credential(&Secret::new(fields), false)
    };
    assert_eq!([with_host(Value::Null), with_host(json!(" "))], [Ok(()), Ok(())]);
    assert!(with_host(json!("relay.example")).unwrap_err().contains("E-mail is for DE-XRECHNUNG"));
}

#[test]
fn no_error_quotes_a_secret() {
    let wrong =
        [json!("hush\nhush"), json!("hush".repeat(100)), json!("https://hush/?hush"), json!(["hush"])];
    for connector in connectors() {
        let spec = connector.spec();
        for method in spec.credential.methods {
            for field in spec.credential.fields().into_iter().filter(|field| field.secret) {
                for value in &wrong {
                    let mut fields = smallest(spec, method);
                    fields[field.name] = value.clone();
                    let error = upload(&*connector, fields).err().unwrap_or_default();
                    assert!(!error.contains("hush"), "{error}");
                }
            }
        }
    }
}
