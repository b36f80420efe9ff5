//! Webhooks over real HTTP, in real time, to receivers on loopback.

use std::process::Command;

use jiff::Timestamp;
use kwit_core::Id;
use kwit_engine::{Config, DeliveryTry};
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::*;

/// Answers every connection with one reply, and keeps each request's headers and body.
struct Receiver {
    port: u16,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    async fn start(reply: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = Arc::clone(&receiver.requests);
        tokio::spawn(async move {
            loop {
                let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
                let mut headers = Map::new();
                while let Some(line) = lines.next_line().await.unwrap().filter(|line| !line.is_empty()) {
                    headers
                        .extend(line.split_once(": ").map(|(name, value)| (name.to_owned(), value.into())));
                }
                let mut socket = lines.into_inner();
                let mut body = vec![0; headers["content-length"].as_str().unwrap().parse().unwrap()];
                socket.read_exact(&mut body).await.unwrap();
                requests
                    .lock()
                    .unwrap()
                    .push(json!({"headers": headers, "body": String::from_utf8(body).unwrap()}));
                let reply = format!("HTTP/1.1 {reply}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
                socket.write_all(reply.as_bytes()).await.unwrap();
            }
        });
        receiver
    }

    fn at(&self, host: &str) -> WebhookSettings {
        WebhookSettings { url: format!("http://{host}:{}/hook", self.port), ..WebhookSettings::default() }
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

async fn world() -> World {
    let mut setup = Setup { start: Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = SECOND / 50;
    World::new(setup).await
}

/// Makes an event, has `engine` attend until it has been tried, and stops it.
async fn first_try(world: &World, engine: &Engine, webhook: Id) -> DeliveryTry {
    let id = cancelled(world, "local", &format!("Żółć/{}", world.now().as_microsecond())).await.to_string();
    let stop = CancellationToken::new();
    let tried = async {
        let _stop = stop.drop_guard_ref();
        loop {
            let log = world.engine.webhooks(ALL).deliveries(webhook, None, Paging::first(1)).await.unwrap();
            match log.items.iter().find(|it| it.event.starts_with(&id)).and_then(|it| it.tries.first()) {
                Some(first) => return first.clone(),
                None => sleep(SECOND / 50).await,
            }
        }
    };
    tokio::join!(tokio::time::timeout(MINUTE, tried), engine.run_background_jobs(&stop)).0.unwrap()
}

#[tokio::test]
async fn loopback_is_refused_at_connection_time_unless_it_is_allowed() {
    for host in ["127.0.0.1", "localhost"] {
        let (world, receiver) = (world().await, Receiver::start("200 OK".to_owned()).await);
        let strict =
            world.engine_with(Config { webhooks_allow_private: false, ..world.setup.config.clone() });
        let id = world.engine.webhooks(ALL).create(receiver.at(host)).await.unwrap().about.id;

        assert_eq!(first_try(&world, &world.engine, id).await.status, Some(200), "{host}");
        let refused = first_try(&world, &strict, id).await;
        assert!(refused.error.as_ref().unwrap().contains("allow_private"), "{host}: {refused:?}");
        assert_eq!(receiver.requests().len(), 1, "{host}");
    }
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (world, target) = (world().await, Receiver::start("200 OK".to_owned()).await);
    let mover = Receiver::start(format!("307 Moved\r\nlocation: {}", target.at("127.0.0.1").url)).await;
    let id = world.engine.webhooks(ALL).create(mover.at("127.0.0.1")).await.unwrap().about.id;
    assert_eq!(first_try(&world, &world.engine, id).await.error.unwrap(), "HTTP 307");
    assert!(target.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs Python with standardwebhooks"]
async fn the_published_verifier_takes_the_right_secrets_only() {
    let (world, receiver) = (world().await, Receiver::start("200 OK".to_owned()).await);
    let first = world.engine.webhooks(ALL).create(receiver.at("127.0.0.1")).await.unwrap();
    first_try(&world, &world.engine, first.about.id).await;
    let second = world.engine.webhooks(ALL).rotate_secret(first.about.id).await.unwrap();
    first_try(&world, &world.engine, first.about.id).await;

    let mut requests = receiver.requests();
    let mut altered = requests[1].clone();
    altered["body"] = altered["body"].as_str().unwrap().replace("cancelled", "accepted").into();
    requests.push(altered);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        json!({"secrets": [first.secret, second.secret], "requests": requests}).to_string(),
    )
    .unwrap();
    let verdicts = run(Command::new("python3").arg("peers/verify_webhooks.py").arg(file.path()));
    assert_eq!(verdicts.trim(), "[[true, false], [true, true], [false, false]]");
}
