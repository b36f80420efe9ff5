//! The flags and variables of `kwit credentials add`.

use crate::site::Site;

#[test]
fn each_channels_example_can_be_given_as_flags() {
    let site = Site::new();
    for spec in kwit_networks::specs() {
        let mut command = format!("credentials add --json --channel {}", spec.channel);
        for &(name, value) in spec.credential.example {
            let flag = name.replace('_', "-");
            if spec.credential.fields().iter().any(|field| field.name == name && field.secret) {
                site.write(name, format!("{value}\r\nanother line\n"));
                command += &format!(" --{flag}-file {name}");
            } else {
                command += &format!(" --{flag} {value}");
            }
        }
        assert_eq!(site.kwit(&command).exits(0).row()["status"], "working", "{command}");
    }
}

#[test]
fn the_flags_choose_the_channel_and_which_variables_are_read() {
    let variables = ["TOKEN", "PASSWORD", "CLIENT_SECRET", "ACCESS_POINT_KEY", "SMTP_PASSWORD"];
    let site = variables.iter().fold(Site::new(), |site, name| site.with(&format!("KWIT_{name}"), "sandbox"));
    site.write("token", "sandbox");
    site.write("french.json", r#"{"siren": "888888880", "client_id": "beta", "client_secret": "sandbox"}"#);
    let mail =
        "--tax-id DE999999995 --smtp-host sandbox.invalid --smtp-tls off --mail-from a@verkauf.example";
    for (flags, channel) in [
        ("--nip 9999999999", "PL-KSEF"),
        ("--internal-id 1111111111-00013", "PL-KSEF"),
        ("--siren 999999998 --client-id acme", "FR-PA"),
        ("--file french.json", "FR-PA"),
        ("--cif 9999999994 --client-id sandbox --refresh-token-file token", "RO-EFACTURA"),
        ("--tax-id BE0999999922 --access-point peppyrus", "PEPPOL"),
        ("--tax-id BE0999999922 --access-point own", "PEPPOL"),
        (mail, "DE-XRECHNUNG"),
        (&format!("{mail} --smtp-user acme"), "DE-XRECHNUNG"),
    ] {
        assert_eq!(site.kwit(&format!("credentials add --json {flags}")).exits(0).row()["channel"], channel);
    }
    site.write("polish.json", r#"{"client": "new", "nip": "9999999999"}"#);
    site.kwit("credentials add --file polish.json").exits(1).says("one way to log in");
}

#[test]
fn flags_that_do_not_go_together_are_wrong_usage() {
    for (flags, named) in [
        ("--nip 9999999999 --siren 999999998", "--siren"),
        ("--cif 123 --tax-id DE999999995", "--tax-id"),
        ("--nip 9999999999 --private-key a.pem", "--certificate"),
        ("--nip 9999999999 --offline-private-key a.pem", "--offline-certificate"),
        ("--nip 9999999999 --token hush", "--token-file"),
    ] {
        Site::new().kwit(&format!("credentials add {flags}")).exits(2).says(named);
    }
}

#[test]
fn a_flag_that_only_one_channel_has_names_that_channel() {
    let site = Site::new();
    let relay = "--smtp-host sandbox.invalid --smtp-tls off --mail-from out@example.com";
    let added = site.kwit(&format!("credentials add --json --tax-id DE999999995 {relay}")).exits(0).row();
    let changed =
        site.kwit("credentials add --json --tax-id DE999999995 --portal-email in@example.com").exits(0).row();
    assert_eq!(changed["id"], added["id"]);
}
