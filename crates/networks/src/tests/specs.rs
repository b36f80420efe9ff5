//! The channels' descriptions are complete and agree with one another.

use jiff::tz::TimeZone;
use kwit_core::{
    Channel,
    spec::{FieldKind, ReadIf},
};

use super::connectors;
use crate::specs;

#[test]
fn every_channel_has_one_description_and_one_connector() {
    let mut described: Vec<_> = specs().map(|spec| spec.channel).collect();
    assert_eq!(connectors().iter().map(|it| it.channel()).collect::<Vec<_>>(), described);
    described.sort();
    assert_eq!(described, Channel::ALL);
}

#[test]
fn every_name_in_a_description_exists() {
    for spec in specs() {
        assert!(TimeZone::get(spec.time_zone).is_ok(), "{}", spec.time_zone);

        let fields = spec.credential.fields();
        let mut mentioned = vec![spec.credential.recognised_by];
        for field in &fields {
            mentioned.extend([field.flag_requires, field.part_of, field.may_be_inside].into_iter().flatten());
            mentioned.extend(field.stale_after.iter().chain(field.sent_to));
            match field.variable.map(|variable| variable.read_if) {
                Some(ReadIf::AnyFlag(names)) => mentioned.extend(names),
                Some(ReadIf::FlagIsNot { field, .. }) => mentioned.push(field),
                Some(ReadIf::NoOtherLogin) | None => {}
            }
        }
        for name in mentioned {
            assert!(fields.iter().any(|field| field.name == name), "{} has no `{name}`", spec.channel);
        }
        for (field, value) in spec.credential.methods.iter().filter_map(|method| method.selector) {
            assert!(matches!(field.kind, FieldKind::Choice(words) if words.contains(&value)), "{value}");
        }
    }
}

/// They share one flag on the command line.
#[test]
fn fields_of_the_same_name_are_given_in_the_same_way() {
    let fields: Vec<_> = specs().flat_map(|spec| spec.credential.fields()).collect();
    for field in &fields {
        let first = fields.iter().find(|first| first.name == field.name).unwrap();
        let [first, this] =
            [first, field].map(|it| (it.kind, it.secret, it.flag_requires, it.variable.map(|it| it.name)));
        assert_eq!(first, this, "{}", field.name);
    }
}
