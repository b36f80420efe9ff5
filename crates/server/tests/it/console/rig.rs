//! A server on a simulated world, and a visitor who keeps cookies as a browser does.

use std::{collections::BTreeMap, time::Duration};

use kwit_core::{Environment, InvoiceId};
use kwit_engine::{Config, Engine, IntakeOptions, NewKey, Scope, ShownKey, TenantScope};
use kwit_server::Settings;
use kwit_simulation::{SELLER, Setup, World, fa3};
use reqwest::{RequestBuilder, header::HeaderMap, redirect::Policy};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Rig {
    pub world: World,
    pub url: String,
}

pub fn setup(environment: Environment) -> Setup {
    Setup { config: Config::new(environment), latency: Duration::ZERO, ..Setup::default() }
}

/// It ends with the test's runtime.
pub async fn serve(engine: Engine, budgets: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(kwit_server::serve(engine, Settings { budgets }, listener, CancellationToken::new()));
    url
}

impl Rig {
    pub async fn sandbox() -> Self {
        Self::new(setup(Environment::Sandbox)).await
    }

    pub async fn new(setup: Setup) -> Self {
        let world = World::new(setup).await;
        Self { url: serve(world.engine.clone(), false).await, world }
    }

    pub async fn key(&self, client: Option<&str>, scopes: &[Scope]) -> ShownKey {
        let new =
            NewKey { client: client.map(|it| it.parse().unwrap()), scopes: scopes.to_vec(), label: None };
        self.world.engine.keys(&TenantScope::Operator).create(new).await.unwrap()
    }

    pub async fn visitor(&self, client: Option<&str>, scopes: &[Scope]) -> Visitor {
        Visitor::signed_in(&self.url, &self.key(client, scopes).await).await
    }

    pub async fn operator(&self) -> Visitor {
        self.visitor(None, Scope::ALL).await
    }

    pub async fn invoice(&self, client: &str, number: &str) -> InvoiceId {
        let options = IntakeOptions { client: Some(client.parse().unwrap()), ..IntakeOptions::default() };
        self.world.hand_in(fa3(SELLER, number, self.world.today()), options).await.unwrap().invoice.id
    }
}

pub struct Visitor {
    pub url: String,
    pub cookies: BTreeMap<String, String>,
    pub token: String,
    /// What its browser sends as `Accept-Language`.
    pub languages: &'static str,
    http: reqwest::Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn has(&self, status: u16, text: &str) -> &Self {
        assert!(
            self.status == status && self.text.contains(text),
            "wanted {status} with {text:?}, got {}: {}",
            self.status,
            self.text
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "did not want {text:?} in {}", self.text);
        self
    }

    /// What stands between `before` and the next `after`.
    pub fn between(&self, before: &str, after: &str) -> &str {
        self.text.split_once(before).unwrap().1.split_once(after).unwrap().0
    }
}

impl Visitor {
    pub fn new(url: &str) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .tls_certs_only([])
            .build()
            .unwrap();
        Self {
            url: url.to_owned(),
            cookies: BTreeMap::new(),
            token: String::new(),
            languages: "en-GB,en;q=0.9",
            http,
        }
    }

    pub async fn signed_in(url: &str, key: &ShownKey) -> Self {
        let mut visitor = Self::new(url);
        assert_eq!(visitor.post("/console/sign-in", &[("key", key.key.expose())]).await.status, 303);
        // Every key can see this page, and it has the form for signing out.
        visitor.token =
            visitor.get("/console/nowhere").await.between("name=\"csrf\" value=\"", "\"").to_owned();
        visitor
    }

    pub async fn get(&mut self, path: &str) -> Answer {
        self.send(self.http.get(format!("{}{path}", self.url))).await
    }

    /// Reads the page again until it has `text`.
    pub async fn until(&mut self, path: &str, text: &str) -> Answer {
        let shown = async {
            loop {
                match self.get(path).await {
                    page if page.text.contains(text) => return page,
                    _ => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        };
        tokio::time::timeout(PATIENCE, shown).await.unwrap()
    }

    pub async fn post(&mut self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.send(self.form(path, fields)).await
    }

    /// Posts, and gives the page that the browser is sent on to.
    pub async fn submit(&mut self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let answer = self.post(path, fields).await;
        self.get(answer.has(303, "").header("location")).await
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let mut body = form_urlencoded::Serializer::new(String::new());
        body.extend_pairs(fields).append_pair("csrf", &self.token);
        self.http.post(format!("{}{path}", self.url)).body(body.finish())
    }

    /// `files` are names and contents, all under the field `files`.
    pub async fn upload(&mut self, fields: &[(&str, &str)], files: &[(&str, &[u8])]) -> Answer {
        self.upload_to("/console/upload", fields, files).await
    }

    pub async fn upload_to(
        &mut self,
        path: &str,
        fields: &[(&str, &str)],
        files: &[(&str, &[u8])],
    ) -> Answer {
        self.upload_as("files", path, fields, files).await
    }

    pub async fn upload_as(
        &mut self,
        field: &str,
        path: &str,
        fields: &[(&str, &str)],
        files: &[(&str, &[u8])],
    ) -> Answer {
        let token = [("csrf", self.token.as_str())];
        let texts =
            fields.iter().chain(&token).map(|(name, value)| (format!("name=\"{name}\""), value.as_bytes()));
        let files =
            files.iter().map(|&(name, bytes)| (format!("name=\"{field}\"; filename=\"{name}\""), bytes));
        let mut body = Vec::new();
        for (names, bytes) in texts.chain(files) {
            let head = format!("--cut-here\r\nContent-Disposition: form-data; {names}\r\n\r\n");
            body.extend([head.as_bytes(), bytes, b"\r\n"].concat());
        }
        body.extend(b"--cut-here--\r\n");
        let request = self.http.post(format!("{}{path}", self.url)).body(body);
        self.send(request.header("content-type", "multipart/form-data; boundary=cut-here")).await
    }

    pub async fn send(&mut self, request: RequestBuilder) -> Answer {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let reply = request
            .header("cookie", cookies.join("; "))
            .header("accept-language", self.languages)
            .send()
            .await
            .unwrap();
        for line in reply.headers().get_all("set-cookie") {
            match line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap() {
                (name, "") => self.cookies.remove(name),
                (name, value) => self.cookies.insert(name.to_owned(), value.to_owned()),
            };
        }
        Answer {
            status: reply.status().as_u16(),
            headers: reply.headers().clone(),
            text: reply.text().await.unwrap(),
        }
    }
}
