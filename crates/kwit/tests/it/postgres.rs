//! A PostgreSQL server of a test's own, which it may stop and start.

use std::{
    os::unix::fs::{MetadataExt, PermissionsExt},
    process::Command,
};

pub struct Cluster {
    folder: tempfile::TempDir,
    port: u16,
    variables: Vec<String>,
}

impl Cluster {
    pub fn new() -> Self {
        Self::with_variables(Vec::new())
    }

    /// The server runs with these, each of the form `NAME=value`.
    pub fn with_variables(variables: Vec<String>) -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut cluster = Self { folder: tempfile::tempdir().unwrap(), port, variables: Vec::new() };
        if is_root() {
            assert!(
                Command::new("chown").arg("postgres").arg(cluster.folder.path()).status().unwrap().success()
            );
        }
        assert!(cluster.run("initdb", &["-A", "trust", "-U", "postgres", "--no-sync"]));
        cluster.variables = variables;
        cluster.start();
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Restarts it with these files in its data folder.
    pub fn reconfigure(&self, files: &[(&str, &[u8])]) {
        self.crash();
        let data = self.folder.path().join("data");
        for (name, content) in files {
            std::fs::write(data.join(name), content).unwrap();
            std::fs::set_permissions(data.join(name), PermissionsExt::from_mode(0o600)).unwrap();
            std::os::unix::fs::chown(data.join(name), Some(data.metadata().unwrap().uid()), None).unwrap();
        }
        self.start();
    }

    pub fn start(&self) {
        let options = format!("-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories=", self.port);
        assert!(self.run("pg_ctl", &["start", "-l", "log", "-o", &options]));
    }

    /// With no checkpoint, as in a crash.
    pub fn crash(&self) -> bool {
        self.run("pg_ctl", &["stop", "-m", "immediate"])
    }

    fn run(&self, program: &str, arguments: &[&str]) -> bool {
        let folder = Command::new("pg_config").arg("--bindir").output().unwrap().stdout;
        let program = format!("{}/{program}", String::from_utf8(folder).unwrap().trim());
        // The server refuses to run as root.
        let words: &[_] = if is_root() { &["runuser", "-u", "postgres", "--", "env"] } else { &["env"] };
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).args(&self.variables).arg(program);
        command.args(["-D", "data"]).args(arguments).current_dir(self.folder.path());
        command.output().unwrap().status.success()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
    }
}

fn is_root() -> bool {
    tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0
}
