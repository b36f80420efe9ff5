//! Settings, and the guards on a store.

use std::os::unix::fs::PermissionsExt;

use kwit_store::{on_both_engines, testing::Database};

use crate::site::Site;

on_both_engines!(a_store_keeps_to_its_environment_and_key);

async fn a_store_keeps_to_its_environment_and_key(database: Database) {
    let site = Site::on(&database);
    site.kwit("status").exits(0);
    assert_eq!(site.path("data/secret.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    site.kwit("status --environment production").exits(2).says("belongs to the `sandbox` environment");

    let elsewhere = Site::on(&database);
    elsewhere.kwit("status").exits(2).says("KWIT_SECRET_KEY");
    assert!(!elsewhere.path("data/secret.key").exists());
    elsewhere
        .with("KWIT_SECRET_KEY", &format!("{}=", "A".repeat(43)))
        .kwit("status")
        .exits(2)
        .says("secret_key");
    let key = std::fs::read_to_string(site.path("data/secret.key")).unwrap();
    Site::on(&database).with("KWIT_SECRET_KEY", &key).kwit("status").exits(0);
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let site = Site::bare();
    site.kwit("status").exits(2).says("--sandbox");
    site.write("kwit.toml", "\u{feff}environment = \"demo\"\r\n[retry]\r\nwaits = [\"1s\", \"2m\"]\r\n");
    site.kwit("status").exits(0);
    let site = site.with("KWIT_ENVIRONMENT", "test");
    site.kwit("status").exits(2).says("cannot be opened as `test`");
    site.kwit("status --environment demo").exits(0);
}

#[test]
fn a_wrong_setting_is_named() {
    let site = Site::new();
    for (file, words) in [
        ("[worker]\nleese = \"5s\"", "`worker.leese` is not a setting. Did you mean `worker.lease`?"),
        ("network.timeout = 30", "`network.timeout` in kwit.toml"),
        ("quota.headroom = 1.5", "`quota.headroom`"),
        ("ksef.url = \"http://ksef.invalid/v2\"", "`ksef.url`"),
        ("\nsecret_key = hunter2", "line 2"),
        ("secret_key = \"hunter2\"", "Base64 of 32 bytes"),
    ] {
        site.write("kwit.toml", file);
        assert!(!site.kwit("status").exits(2).says(words).err.contains("hunter2"));
    }
    Site::new().with("KWIT_RETRY__BUDGET", "soon").kwit("status").exits(2).says("KWIT_RETRY__BUDGET");
}

#[test]
fn a_mistyped_variable_is_named_and_opens_no_other_store() {
    let site = Site::new().with("KWIT_DATABASE__URL", "sqlite://other.db");
    site.kwit("status").exits(2).says("Did you mean KWIT_DATABASE_URL?");
    assert!(!site.path("data").exists());
    let site = Site::new().with("KWIT_WORKER_LEASE", "5s").with("KWIT_DATABASE_PORT", "5432");
    site.kwit("status").exits(0).says("Did you mean KWIT_WORKER__LEASE?");
}

#[test]
fn a_remote_database_whose_certificate_is_not_checked_is_warned_of() {
    for (query, is_warned) in [("sslmode=require", true), ("sslmode=verify-full&sslrootcert=system", false)] {
        let site = Site::new().with("KWIT_DATABASE_URL", &format!("postgres://db.invalid/kwit?{query}"));
        // This command reads the settings, and ends before it would connect.
        let run = site.kwit("backup copy").exits(2).says("pg_dump");
        assert_eq!(run.err.contains("certificate is not checked"), is_warned, "{}", run.err);
    }
}

#[test]
fn a_store_is_its_owners_alone_in_a_folder_that_anyone_may_read() {
    let site = Site::new();
    let open_up =
        |name, mode| std::fs::set_permissions(site.path(name), PermissionsExt::from_mode(mode)).unwrap();
    std::fs::create_dir(site.path("data")).unwrap();
    open_up("data", 0o755);
    let server = site.serve();
    for name in ["data/kwit.db", "data/kwit.db-wal", "data/sandbox.db"] {
        assert_eq!(site.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
    drop(server);
    open_up("data/kwit.db", 0o644);
    site.kwit("doctor").says("Other users can read it");
}

#[test]
fn the_shipped_file_chooses_no_environment() {
    let file = crate::site::repository("deploy/kwit.toml");
    Site::bare().kwit_with(&["status", "--config", &file]).exits(2).says("no environment is set");
}
