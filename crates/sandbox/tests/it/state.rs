use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute, Ledger, Options, Outcome, Sandbox};

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn a_seed_replays_a_run() {
    let run = async |seed| {
        let client = Client::logged_in(&Sandbox::new(Options { seed, ..options() }).unwrap(), NIP).await;
        let row = client.file(&client.open().await, invoice("online")).await;
        client.batch(&tar_gz(&invoices(3))).await;
        (client.sandbox.ledger().unwrap(), client.token, row)
    };
    assert_eq!(run(1).await, run(1).await);
    assert_ne!(run(1).await.0, run(2).await.0);
}

#[tokio::test(start_paused = true)]
async fn a_state_file_outlives_its_sandbox() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { state_file: Some(folder.path().join("sandbox.db")), ..options() };
    let mut client = Client::logged_in(&Sandbox::new(options.clone()).unwrap(), NIP).await;
    let session = client.open().await;
    for number in 0..10 {
        client.send(&session, invoice(&number.to_string())).await;
    }
    client.script(Fault::new(KsefEffect::HiddenAcceptance).on(KsefRoute::SendInvoice));

    client.sandbox = Sandbox::new(Options::default()).unwrap();
    client.sandbox = Sandbox::new(Options { seed: 99, ..options }).unwrap();
    assert_eq!(client.send(&session, invoice("new")).await.status, 429);
    wait(1).await;
    assert_eq!(client.file(&session, invoice("0")).await["status"]["code"], 440);
    assert_eq!(client.file(&session, invoice("new")).await["status"]["code"], 500);
    assert_eq!(client.copies().len(), 12);
}

#[test]
fn sandboxes_share_a_state_file_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let state_file = Some(folder.path().join("sandbox.db"));
    let open = || Sandbox::new(Options { state_file: state_file.clone(), ..options() }).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
                runtime.block_on(async {
                    Client::logged_in(&open(), NIP).await.batch(&tar_gz(&invoices(20))).await
                })
            });
        }
    });
    let copies = open().ledger().unwrap().copies;
    assert_eq!(
        (copies.len(), copies.iter().filter(|copy| copy.outcome == Outcome::Accepted).count()),
        (80, 20)
    );
}

#[tokio::test(start_paused = true)]
async fn a_reset_forgets_everything() {
    let before = Client::new().await;
    let first = before.file(&before.open().await, invoice("1")).await;
    before.script(Fault::new(Effect::Refuse));
    assert_eq!(before.call("POST", "/sandbox/reset", serde_json::Value::Null).await.unwrap().status, 204);
    assert_eq!(before.sandbox.ledger().unwrap(), Ledger::default());
    let after = Client::logged_in(&before.sandbox, NIP).await;
    assert_eq!(before.get("/rate-limits").await.status, 401);
    let second = after.file(&after.open().await, invoice("1")).await;
    assert_eq!(second["status"]["code"], 200);
    assert_ne!(second["referenceNumber"], first["referenceNumber"]);
}
