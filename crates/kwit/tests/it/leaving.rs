//! `kwit clients export` and `kwit clients erase`.

use std::{os::unix::fs::PermissionsExt, process::Stdio};

use reqwest::Method;

use crate::site::{KWIT, SELLER, Site, eventually, fa3};

const OWN_NIP: &str = "7770000005";

fn with_invoice() -> Site {
    let site = Site::new();
    site.kwit("clients create zzleaver").exits(0);
    site.write("a.xml", fa3(OWN_NIP, "GONE/1"));
    site.kwit("send a.xml --client zzleaver").exits(0);
    site
}

fn names_in(site: &Site, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(site.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_export_passes_sha256sum_and_a_part_of_one_never_looks_whole() {
    let site = with_invoice();
    assert_eq!(site.kwit("clients export zzleaver out/new --json").exits(0).row()["sent"], 1);
    let check = || {
        site.command("sha256sum")
            .args(["-c", "--strict", "SHA256SUMS"])
            .current_dir(site.path("out/new"))
            .output()
    };
    assert!(check().unwrap().status.success());
    assert_eq!(std::fs::metadata(site.path("out/new/sent.csv")).unwrap().permissions().mode() & 0o777, 0o600);
    site.write("out/new/sent.csv", "changed");
    assert!(!check().unwrap().status.success());

    site.kwit("clients export zzleaver out/new").exits(2).says("is not empty");
    site.kwit("clients export zzleaver a.xml").exits(2).says("a.xml cannot be used");
    site.kwit("clients export nobody unmade").exits(1).says("no such client");
    assert!(!site.path("unmade").exists());

    // A limit on the size of files stands for a full disk. With its signal left on, it kills the export instead.
    site.write(
        "big.xml",
        fa3(SELLER, "BIG/1").replace("</Faktura>", &format!("<!--{}--></Faktura>", " ".repeat(900_000))),
    );
    site.kwit("inbox add big.xml --client zzleaver").exits(0);
    let limited = |script: &str, folder| {
        let script = format!("{script}; ulimit -f 800; exec \"$0\" clients export zzleaver {folder}");
        site.command("sh").args(["-c", &script, KWIT]).output().unwrap()
    };
    let full = limited("trap '' XFSZ", "full");
    assert!(String::from_utf8_lossy(&full.stderr).contains("nothing was exported"), "{full:?}");
    assert_eq!((full.status.code(), names_in(&site, "full")), (Some(1), vec![]));
    assert_eq!(
        (limited("ulimit -c 0", "killed").status.code(), names_in(&site, "killed")),
        (None, vec!["INCOMPLETE".to_owned()])
    );
    assert!(!site.path("killed/INCOMPLETE/SHA256SUMS").exists());
    site.kwit("clients export zzleaver killed").exits(2).says("cut short");
}

#[tokio::test]
async fn beside_a_server_an_erasure_clears_the_file_and_its_log() {
    let site = with_invoice();
    let server = site.serve();
    let (_, stays) = server.post("/invoices/xml", fa3(SELLER, "STAYS/1")).await;
    let (_, goes) = server.post("/invoices/xml?client=zzleaver", fa3(OWN_NIP, "GONE/2")).await;
    server.once(&goes, "accepted").await;
    let is_idle = async || {
        (server.get("/clients/zzleaver/erasure").await["obstacles"] == serde_json::json!([])).then_some(())
    };
    eventually("its receipts", is_idle).await;
    let traces = || {
        let files =
            ["data/kwit.db", "data/kwit.db-wal"].map(|name| std::fs::read(site.path(name)).unwrap()).concat();
        ["zzleaver", "GONE/", "gone/", OWN_NIP]
            .map(|text| memchr::memmem::find(&files, text.as_bytes()).is_some())
    };

    site.kwit("clients erase zzleaver").exits(2).says("--confirm zzleaver");
    site.kwit("clients erase zzleaver --confirm yes").exits(1).says("Nothing was erased");
    site.kwit("clients erase local --confirm local").exits(1).says("always exists");
    assert_eq!(traces(), [true; 4]);
    site.kwit("clients erase zzleaver --confirm zzleaver").exits(0).says("2 sent and 0 received");
    assert_eq!(traces(), [false; 4]);
    site.kwit("clients erase zzleaver --confirm zzleaver").exits(1).says("no such client");
    assert_eq!(server.call(Method::GET, "/clients/zzleaver", "").await.0, 404);
    server.once(&stays, "accepted").await;
}

#[tokio::test]
async fn an_erasure_that_is_killed_before_the_files_are_clear_is_finished_by_the_same_command() {
    let site = with_invoice();
    // An open reader, such as a backup, keeps the log from being emptied.
    let reader = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    assert_eq!(reader.query_row("SELECT COUNT(*) FROM invoices", [], |row| row.get(0)), Ok(1));
    let erase = "clients erase zzleaver --confirm zzleaver --give-up-receipts";
    let mut first = site.command(KWIT).args(erase.split(' ')).stdout(Stdio::null()).spawn().unwrap();
    eventually("the rows to go", async || {
        (!site.kwit("clients list").out.contains("zzleaver")).then_some(())
    })
    .await;
    assert!(first.try_wait().unwrap().is_none());
    first.kill().unwrap();
    first.wait().unwrap();
    reader.execute_batch("COMMIT").unwrap();

    let is_in_file = || {
        site.command("grep")
            .args(["-q", "zzleaver", "data/kwit.db", "data/kwit.db-wal"])
            .status()
            .unwrap()
            .success()
    };
    assert!(is_in_file());
    site.kwit(erase).exits(0);
    assert!(!is_in_file());
}

#[test]
fn other_software_is_set_kept_and_unset() {
    let site = Site::new();
    let steps = [
        ("create acme --other-software", true),
        ("update acme --allow none", true),
        ("update acme --other-software=false", false),
    ];
    for (arguments, expected) in steps {
        assert_eq!(
            site.kwit(&format!("clients {arguments} --json")).exits(0).row()["other_software"],
            expected
        );
    }
}
