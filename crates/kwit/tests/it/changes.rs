//! Changing a client or a credential on the command line keeps what is not given.

use serde_json::json;

use crate::site::Site;

#[test]
fn a_credential_keeps_its_options_and_changes_them_without_its_login() {
    let site = Site::new().with("KWIT_TOKEN", "first");
    site.kwit("credentials add --internal-id 9999999999-00013 --sync --sync-roles seller").exits(0);
    let site = site.with("KWIT_TOKEN", "second");
    site.kwit("credentials add --nip 9999999999")
        .exits(0)
        .says("internal_id 9999999999-00013, sync as seller");

    // The sandbox would refuse this token, if it were read.
    let site = site.with("KWIT_TOKEN", "bad");
    let stopped = site
        .kwit("credentials add --json --nip 9999999999 --no-sync")
        .exits(0)
        .says("KWIT_TOKEN is not read");
    assert_eq!((&stopped.row()["version"], &stopped.row()["sync"]), (&json!(2), &json!(false)));
    let update = format!("credentials update {} --json", stopped.row()["id"].as_str().unwrap());
    let changed = site.kwit(&format!("{update} --sync --clear internal-id")).exits(0).row();
    assert_eq!((&changed["sync"], &changed["settings"]), (&json!(true), &json!({"nip": "9999999999"})));
    site.kwit(&format!("{update} --clear colour")).exits(1).says("unknown field `colour`");
    site.kwit(&format!("{update} --sync --clear sync")).exits(2);
    site.kwit("credentials add --nip 9999999999").exits(1);
}

#[test]
fn a_renewal_that_brings_no_login_says_so() {
    let site = Site::new();
    site.write("token", "first");
    site.kwit("credentials add --nip 9999999999 --token-file token").exits(0);
    site.kwit("credentials add --nip 9999999999").exits(0).says("no login is given");
    site.write("token", "\n");
    site.kwit("credentials add --nip 9999999999 --token-file token").exits(0).says("`token` is empty");
}

#[tokio::test]
async fn a_login_that_cannot_be_tested_is_listed_as_pending() {
    let site = Site::new().with("KWIT_TOKEN", "first");
    let (sandbox, added) =
        (site.sandbox(), site.kwit("credentials add --json --nip 9999999999").exits(0).row());
    sandbox.script(json!({"effect": "refuse", "count": 1})).await;
    let site = site.with("KWIT_TOKEN", "bad");
    site.kwit("credentials add --nip 9999999999").exits(0).says("still uses its old login");
    site.kwit("credentials list").exits(0).says("pending replacement");
    site.kwit(&format!("credentials test {}", added["id"].as_str().unwrap()))
        .exits(1)
        .says("refused replacement");
    site.kwit("doctor").says("has a new login that is not in use");
}

#[test]
fn a_client_keeps_the_details_that_a_file_leaves_out() {
    let site = Site::new();
    site.write(
        "all.json",
        r#"{"tax_id": "9999999999", "accounts": [{"number": "PL73111111111111111111111111"}]}"#,
    );
    site.write("name.json", r#"{"name": "Acme"}"#);
    site.kwit("clients create acme --tax-id PL9999999999 --seller-defaults all.json").exits(0);
    site.kwit("clients update acme --seller-defaults name.json").exits(0).says("accounts, name, tax_id");
    site.kwit("clients update acme --tax-id 9999999998").exits(1).says("not a valid NIP");
    let cleared =
        site.kwit("clients update acme --json --clear tax-ids,seller_defaults.accounts").exits(0).row();
    assert_eq!(
        (&cleared["tax_ids"], &cleared["seller_defaults"]),
        (&json!([]), &json!({"tax_id": "PL9999999999", "name": "Acme"}))
    );
}

#[test]
fn the_inbox_says_why_it_fetches_nothing_for_a_disabled_client() {
    let site = Site::new().with("KWIT_TOKEN", "any");
    site.kwit("credentials add --client acme --nip 1111111111 --sync").exits(0);
    site.kwit("clients disable acme").exits(0);
    site.kwit("inbox").exits(0).says("is disabled");
    site.kwit("inbox --client acme").exits(2).says("is disabled");
}
