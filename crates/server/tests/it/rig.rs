//! A served world, and a caller that holds every reply against the OpenAPI document.

use std::{io, net::SocketAddr, sync::LazyLock, time::Duration};

use bytes::Bytes;
use kwit_core::Environment;
use kwit_engine::{Config, Engine, NewKey, Scope, TenantScope};
use kwit_server::Settings;
use kwit_simulation::{Node, SELLER, Setup, World, fa3};
use kwit_store::testing::Database;
use reqwest::{Body, Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::reference::conformance::assert_reply_is_described;

pub static OPENAPI: LazyLock<Value> = LazyLock::new(|| {
    let text = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
});

/// Nothing is delivered until `world.start()`.
pub struct Rig {
    pub world: World,
    pub server: Server,
    /// With every scope.
    pub operator: Caller,
    pub database: Database,
}

pub struct Server {
    pub address: SocketAddr,
    pub stop: CancellationToken,
    pub task: JoinHandle<io::Result<()>>,
}

#[derive(Clone)]
pub struct Caller {
    http: reqwest::Client,
    pub address: SocketAddr,
    pub key: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

impl Rig {
    pub async fn new() -> Self {
        Self::with(Database::sqlite(), Config::new(Environment::Sandbox), false).await
    }

    /// Where no seller has a credential until one is added.
    pub async fn without_credentials() -> Self {
        Self::with(Database::sqlite(), Config::new(Environment::Test), false).await
    }

    pub async fn with(database: Database, config: Config, budgets: bool) -> Self {
        let location = database.location.clone();
        // PostgreSQL has a clock of its own, which the sandbox's must agree with.
        let start = jiff::Timestamp::now();
        let world =
            World::new(Setup { start, config, location, latency: Duration::ZERO, ..Setup::default() }).await;
        let server = Server::start(world.engine.clone(), budgets).await;
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let http = http.tls_certs_only([]).build().unwrap();
        let operator = Caller { http, address: server.address, key: String::new() };
        let mut rig = Self { world, server, operator, database };
        rig.operator = rig.caller(None, Scope::ALL).await;
        rig
    }

    pub async fn caller(&self, client: Option<&str>, scopes: &[Scope]) -> Caller {
        let new =
            NewKey { client: client.map(|it| it.parse().unwrap()), scopes: scopes.to_vec(), label: None };
        self.operator
            .with_key(self.world.engine.keys(&TenantScope::Operator).create(new).await.unwrap().key.expose())
    }

    /// Delivers, and also raises alerts and sends webhooks, until the result is dropped.
    pub fn start_all(&self) -> (Node, DropGuard) {
        let (engine, stop) = (self.world.engine.clone(), CancellationToken::new());
        let guard = stop.clone().drop_guard();
        tokio::spawn(async move { engine.run_background_jobs(&stop).await });
        (self.world.start(), guard)
    }

    pub fn xml(&self, number: &str) -> Vec<u8> {
        fa3(SELLER, number, self.world.today())
    }

    pub fn json(&self, number: &str) -> Value {
        let address =
            json!({"street": "Testowa 1", "postal_code": "00-001", "city": "Warszawa", "country": "PL"});
        json!({
            "channel": "PL-KSEF", "number": number, "issue_date": self.world.today(), "currency": "PLN",
            "seller": {"name": "Fikcyjny Sprzedawca", "tax_id": "PL9999999999", "address": address},
            "buyer": {"name": "Fikcyjny Nabywca", "tax_id": "PL1111111111", "address": address},
            "lines": [{"name": "Usługa", "quantity": "2", "unit_price": "100.00", "vat_rate": "23"}],
        })
    }

    /// Gives the new invoice's path.
    pub async fn submit(&self, caller: &Caller, number: &str) -> String {
        caller.post("/invoices/xml", self.xml(number)).await.expect(202).header("location").to_owned()
    }
}

impl Server {
    pub async fn start(engine: Engine, budgets: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, stop) = (listener.local_addr().unwrap(), CancellationToken::new());
        let task = tokio::spawn(kwit_server::serve(engine, Settings { budgets }, listener, stop.clone()));
        Self { address, stop, task }
    }
}

impl Caller {
    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    pub fn at(&self, server: &Server) -> Self {
        Self { address: server.address, ..self.clone() }
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: impl Into<Body>) -> Answer {
        send(self.request(Method::POST, path).body(body)).await
    }

    pub async fn post_json(&self, path: &str, body: &Value) -> Answer {
        self.post(path, body.to_string()).await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Answer {
        send(self.request(Method::PUT, path).body(body.to_string())).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        send(self.request(Method::DELETE, path)).await
    }

    /// One field of each item of a list.
    pub async fn list(&self, path: &str, field: &str) -> Vec<Value> {
        self.get(path).await.expect(200).each(field)
    }

    /// Asks until the reply is `ready`.
    pub async fn until(&self, path: &str, ready: impl Fn(&Answer) -> bool) -> Answer {
        for _ in 0..1200 {
            let answer = self.get(path).await;
            if ready(&answer) {
                return answer;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("{path} stayed {:?}", self.get(path).await);
    }

    /// With the `Content-Type` that curl sends unless it is told otherwise.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("http://{}{path}", self.address));
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        if self.key.is_empty() { request } else { request.bearer_auth(&self.key) }
    }
}

pub async fn send(request: RequestBuilder) -> Answer {
    let (http, request) = request.build_split();
    let request = request.unwrap();
    let operation = operation(request.method(), request.url().path());
    let response = http.execute(request).await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let answer = Answer { status, headers, bytes: response.bytes().await.unwrap() };
    if let Some(operation) = operation {
        assert_reply_is_described(operation, &answer);
    }
    answer
}

fn operation(method: &Method, path: &str) -> Option<&'static Value> {
    let fits = |template: &str| {
        template.split('/').count() == path.split('/').count()
            && template
                .split('/')
                .zip(path.split('/'))
                .all(|(one, other)| one == other || one.starts_with('{'))
    };
    let paths = OPENAPI["paths"].as_object().unwrap();
    let item =
        paths.get(path).or_else(|| paths.iter().find(|(template, _)| fits(template)).map(|it| it.1))?;
    item.get(method.as_str().to_lowercase())
}

pub fn resolve(value: &Value) -> &Value {
    value["$ref"].as_str().map_or(value, |to| OPENAPI.pointer(&to[1..]).unwrap_or_else(|| panic!("no {to}")))
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    /// Asserts that it is this problem, and gives its `detail`.
    #[track_caller]
    pub fn problem(&self, status: u16, slug: &str) -> String {
        assert_eq!(self.status, status, "{}", self.text());
        assert_eq!(self.header("content-type"), "application/problem+json");
        let problem = self.json();
        assert_eq!(
            (&problem["type"], &problem["status"]),
            (&json!(format!("/problems/{slug}")), &json!(status))
        );
        problem["detail"].as_str().unwrap().to_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn field(&self, name: &str) -> String {
        self.json()[name].as_str().unwrap().to_owned()
    }

    pub fn each(&self, field: &str) -> Vec<Value> {
        self.json()["items"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} in {self:?}")).to_str().unwrap()
    }
}
