//! `kwit stripe connect` for a client that is connected.

use serde_json::json;

use crate::site::{Site, repository};

#[test]
fn a_file_changes_only_the_settings_that_it_names() {
    let site = Site::new();
    let example = repository("examples/stripe/settings.json");
    let mut expected = site.kwit_with(&["stripe", "connect", "--json", &example]).exits(0).row();
    site.write("change.json", r#"{"file_consumers": true, "sells": null}"#);
    site.kwit("stripe connect change.json").exits(0);
    site.write("typo.json", r#"{"writeback": null}"#);
    site.kwit("stripe connect typo.json").exits(1).says("`writeback`");
    (expected["file_consumers"], expected["sells"]) = (json!(true), json!(null));
    assert_eq!(site.kwit("stripe settings --json").exits(0).row(), expected);
}
