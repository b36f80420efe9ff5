//! Kwit's calls and the sandbox's replies against the official contract, and against a client that others wrote.

use std::process::Command;

use kwit_sandbox::{Effect, Fault, KsefRoute};
use kwit_simulation::Setup;
use tokio::net::TcpListener;

use super::{ALL, BUYER, Office, invoice, text};

async fn python(arguments: Vec<String>) -> String {
    let mut command = Command::new("python3");
    command
        .arg("-B")
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .env("NO_PROXY", "127.0.0.1");
    let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    printed
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn collective_identifiers_follow_the_official_contract() {
    let office = Office::of(Setup { record_exchanges: true, ..Setup::default() }).await;
    let fetched = office.fetch((0..12).map(|n| invoice(&format!("A{n}"), 100))).await;
    let (sandbox, listener) = (office.world.sandbox.clone(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let mut arguments = vec![
        "peers/ksef_collective.py".into(),
        format!("http://{}", listener.local_addr().unwrap()),
        BUYER.into(),
    ];
    arguments.extend(fetched.iter().map(|it| text(it.network_id.as_ref())));
    tokio::spawn(async move { sandbox.serve(listener, std::future::pending()).await });
    let theirs = python(arguments).await;

    // The other client's has the same invoices and no amounts, so it is not Kwit's.
    let (payments, sandbox) = (office.world.engine.payments(ALL), &office.world.sandbox);
    sandbox.script(Fault::new(Effect::LoseReply).on(KsefRoute::MakeIdentifier).once()).unwrap();
    let ours = payments.identifier(fetched.iter().map(|it| it.id).collect()).await.unwrap().item.identifier;
    assert_ne!(ours, theirs.trim());
    assert_eq!(payments.look_up(None, &theirs).await.unwrap().len(), 12);

    let mut exchanges = sandbox.exchanges().unwrap();
    exchanges.retain(|it| it.path.contains("/collective-identifiers"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, serde_json::to_vec(&exchanges).unwrap()).unwrap();
    python(
        ["peers/check_openapi.py", "../shared/contracts/ksef", file.path().to_str().unwrap()]
            .map(Into::into)
            .into(),
    )
    .await;
}
