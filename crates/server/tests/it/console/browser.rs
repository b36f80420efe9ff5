//! An operator's day in headless Chromium. The script is `peers/console/stories.mjs`.

use kwit_core::Environment;
use kwit_engine::{NewKey, Scope, TenantScope};
use kwit_simulation::Setup;
use tokio::{net::TcpListener, process::Command};
use tokio_util::sync::CancellationToken;

use super::{
    office::office,
    rig::{Rig, setup},
};

/// Each story has a world of its own, in which it is 20:00 on Wednesday 3 February 2027 in Warsaw.
async fn play(story: &str) {
    let start = "2027-02-03T19:00:00Z".parse().unwrap();
    let rig = Rig::new(Setup { start, ..setup(Environment::Sandbox) }).await;
    let (_node, engine) = (rig.world.start(), rig.world.engine.clone());
    tokio::spawn(async move { engine.run_background_jobs(&CancellationToken::new()).await });
    play_on(&rig, story).await;
}

async fn play_on(rig: &Rig, story: &str) {
    let (engine, sandbox) = (&rig.world.engine, rig.world.sandbox.clone());
    let new = NewKey { client: None, scopes: Scope::ALL.to_vec(), label: Some("Office".to_owned()) };
    let key = engine.keys(&TenantScope::Operator).create(new).await.unwrap().key;
    let control = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let control_url = format!("http://{}", control.local_addr().unwrap());
    tokio::spawn(async move { sandbox.serve(control, std::future::pending()).await });

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../peers/console/stories.mjs");
    let mut node = Command::new("node");
    node.args([script, story, &rig.url, &control_url]).env("KWIT_KEY", key.expose());
    assert!(node.status().await.unwrap().success(), "the story `{story}` failed");
}

macro_rules! stories {
    ($($name:ident),+) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        #[ignore = "needs chromium, openssl and the npm peers"]
        async fn $name() {
            play(stringify!($name)).await;
        }
    )+};
}

stories!(
    behind_https,
    credential_failure,
    number_clash,
    outage_near_deadline,
    setting_up,
    first_steps_in_polish
);

#[tokio::test]
#[ignore = "needs chromium and the npm peers"]
async fn every_page() {
    play_on(&office().await.rig, "every_page").await;
}
