//! Clients that other people's tools generate from the document. The code goes into a temporary folder.

use std::path::Path;

use serde_json::json;
use tokio::process::Command;

use super::events;
use crate::rig::Rig;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../peers");

/// Runs the command, which must succeed, and gives all that it printed.
async fn run(command: &mut Command, folder: &Path) -> String {
    let output = command.current_dir(folder).env("NO_PROXY", "127.0.0.1").output().await.unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

/// Saves the document as the server gives it, as `openapi.json` in a new folder.
async fn folder_with_document(rig: &Rig) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let document = rig.operator.get("/openapi.json").await.expect(200);
    std::fs::write(folder.path().join("openapi.json"), document.bytes).unwrap();
    folder
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python with openapi-python-client"]
async fn a_generated_python_client_sends_invoices_and_downloads_their_files() {
    let rig = events::rig().await;
    events::of_every_type(&rig).await;
    let (folder, _node) = (folder_with_document(&rig).await, rig.world.start());

    let mut generate = Command::new("python3");
    generate.args(["-m", "openapi_python_client", "generate", "--path", "openapi.json", "--fail-on-warning"]);
    run(&mut generate, folder.path()).await;

    let mut client = Command::new("python3");
    client.arg(format!("{PEERS}/openapi/python_client.py")).arg(format!("http://{}", rig.server.address));
    client.env("PYTHONPATH", "kwit-client").env("KWIT_KEY", &rig.operator.key);
    println!("{}", run(&mut client, folder.path()).await);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the npm peers"]
async fn generated_typescript_narrows_an_event_by_its_type() {
    let rig = events::rig().await;
    let folder = folder_with_document(&rig).await;
    let tool = |name: &str| Command::new(format!("{PEERS}/node_modules/.bin/{name}"));
    run(tool("openapi-typescript").args(["openapi.json", "--output", "kwit.d.ts"]), folder.path()).await;

    std::fs::copy(format!("{PEERS}/openapi/events.ts"), folder.path().join("events.ts")).unwrap();
    let real = format!(
        "import type {{ Event }} from './events';\nexport const events: Event[] = {:#};\n",
        json!(events::of_every_type(&rig).await)
    );
    std::fs::write(folder.path().join("real.ts"), real).unwrap();
    run(tool("tsc").args(["--strict", "--noEmit", "events.ts", "real.ts"]), folder.path()).await;
}
