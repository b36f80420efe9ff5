//! An installation of Kwit in a temporary folder, and the processes that run on it.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use kwit_store::testing::Database;
use reqwest::Method;
use serde_json::Value;

pub const KWIT: &str = env!("CARGO_BIN_EXE_kwit");
pub const SELLER: &str = "9999999999";

pub fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A valid FA(3) invoice.
pub fn fa3(seller: &str, number: &str) -> String {
    include_str!("../../../../examples/fa3/domestic.xml")
        .replace(SELLER, seller)
        .replace("FV/101/12/2026", number)
}

/// Polls until `check` gives something. The bound only keeps a broken test from hanging.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(240), "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

pub struct Site {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Site {
    pub fn new() -> Self {
        Self::bare().with("KWIT_ENVIRONMENT", "sandbox")
    }

    /// With no environment set.
    pub fn bare() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }.with("KWIT_DATA_DIR", "data")
    }

    pub fn on(database: &Database) -> Self {
        Self::new().with("KWIT_DATABASE_URL", &database.url())
    }

    /// In the `test` environment, where a seller needs a credential, with `ksef` as its network.
    pub fn in_test(self, ksef: &Process) -> Self {
        self.with("KWIT_ENVIRONMENT", "test").with("KWIT_KSEF__URL", &format!("{}/v2", ksef.url))
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_clear().envs(self.variables.clone()).stdin(Stdio::null());
        command.envs(["PATH", "TMPDIR"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
    }

    /// `arguments` is split at spaces.
    pub fn kwit(&self, arguments: &str) -> Run {
        self.kwit_with(&arguments.split(' ').collect::<Vec<_>>())
    }

    pub fn kwit_with(&self, arguments: &[&str]) -> Run {
        let output = self.command(KWIT).args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// Runs the shell blocks of a text from the manual, beside the examples.
    pub fn follows(&self, manual: &str) {
        std::os::unix::fs::symlink(repository("examples"), self.path("examples")).unwrap();
        let steps: String =
            manual.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
        let steps: Vec<_> =
            steps.lines().map(|line| line.replace("  # exits with 1", " && exit 9 #")).collect();
        let programs = std::path::Path::new(KWIT).parent().unwrap().display();
        let script = format!("PATH='{programs}':$PATH\n{}", steps.join("\n"));
        let output = self.command("sh").args(["-ec", &script]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// `kwit serve`, with an operator's key.
    pub fn serve(&self) -> Process {
        self.serve_by(self.command(KWIT))
    }

    /// The same, through a command that ends by running Kwit with the arguments added to it.
    pub fn serve_by(&self, mut command: Command) -> Process {
        let key = self.kwit("keys create --scopes submit,read,admin").exits(0).out.trim().to_owned();
        Process::start(command.args(["serve", "--json", "--listen", "127.0.0.1:0"]), key, self.folder.path())
    }

    /// `kwit sandbox`, on this site's data folder.
    pub fn sandbox(&self) -> Process {
        let mut command = self.command(KWIT);
        Process::start(
            command.args(["sandbox", "--json", "--listen", "127.0.0.1:0"]),
            String::new(),
            self.folder.path(),
        )
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.out.contains(words) || self.err.contains(words),
            "no `{words}` in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    pub fn rows(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn row(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A server that is killed when this is dropped.
pub struct Process {
    pub url: String,
    pub key: String,
    child: Child,
    log: tempfile::NamedTempFile,
    client: reqwest::Client,
}

impl Process {
    fn start(command: &mut Command, key: String, folder: &Path) -> Self {
        let log = tempfile::NamedTempFile::new_in(folder).unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut first = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut first).unwrap();
        let url = serde_json::from_str::<Value>(&first).map(|it| it["url"].as_str().unwrap().to_owned());
        let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build().unwrap();
        let process = Self { url: url.unwrap_or_default(), key, child, log, client };
        assert!(!process.url.is_empty(), "it did not start: {}", process.log());
        process
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn signal(&self, name: &str) {
        signal(&self.child, name);
    }

    pub fn wait(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    /// The most memory that it has held so far.
    pub fn peak_kilobytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse().unwrap()
    }

    pub async fn try_call(
        &self,
        method: Method,
        path: &str,
        body: impl Into<reqwest::Body>,
    ) -> reqwest::Result<(u16, String)> {
        let reply = self
            .client
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(&self.key)
            .body(body)
            .send()
            .await?;
        Ok((reply.status().as_u16(), reply.text().await?))
    }

    pub async fn call(&self, method: Method, path: &str, body: impl ToString) -> (u16, Value) {
        let (status, text) = self.try_call(method, path, body.to_string()).await.unwrap();
        (status, serde_json::from_str(&text).unwrap_or(text.into()))
    }

    pub async fn post(&self, path: &str, body: impl ToString) -> (u16, Value) {
        self.call(Method::POST, path, body).await
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, body) = self.call(Method::GET, path, "").await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    /// The invoice, once it is in `state`.
    pub async fn once(&self, invoice: &Value, state: &str) -> Value {
        let path = format!("/invoices/{}", invoice["id"].as_str().unwrap());
        eventually(state, async || Some(self.get(&path).await).filter(|it| it["state"] == state)).await
    }

    /// For a sandbox.
    pub async fn script(&self, fault: Value) {
        let (status, body) = self.post("/sandbox/faults", fault).await;
        assert!(status < 300, "{body}");
    }

    /// For a sandbox: the numbers that it has taken in. None may have come twice, and no 429 may
    /// have been earned.
    pub async fn numbers_taken_once(&self) -> BTreeSet<String> {
        let ledger = self.get("/sandbox/ledger").await;
        let earned = |call: &&Value| call["throttle"]["cause"] == "earned";
        assert_eq!(ledger["calls"].as_array().unwrap().iter().find(earned), None);
        let mut numbers = BTreeSet::new();
        for copy in ledger["copies"].as_array().unwrap() {
            assert!(numbers.insert(copy["number"].as_str().unwrap().to_owned()), "taken in twice: {copy}");
        }
        numbers
    }
}

pub fn signal(child: &Child, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status();
    assert!(kill.unwrap().success());
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            // Its site may be gone already, and a second panic would abort every test.
            let log = std::fs::read_to_string(self.log.path()).unwrap_or_default();
            eprintln!(
                "--- the end of the log of {}\n{}",
                self.url,
                &log[log.floor_char_boundary(log.len().saturating_sub(3000))..]
            );
        }
    }
}
