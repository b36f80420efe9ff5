//! Keys made by the `openssl` command, and a folder in which to run other programs on them.

use std::process::Command;

#[derive(Debug, Clone, Copy)]
pub enum KeyKind {
    Rsa,
    P256,
    P384,
}

pub struct Fixtures(tempfile::TempDir);

impl Fixtures {
    /// Makes `key.pem` and a self-signed seal, `cert.pem`.
    pub fn with_certificate(kind: KeyKind) -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        let key = match kind {
            KeyKind::Rsa => "rsa:2048",
            KeyKind::P256 => "ec -pkeyopt ec_paramgen_curve:P-256",
            KeyKind::P384 => "ec -pkeyopt ec_paramgen_curve:P-384",
        };
        bench.run(&format!(
            "openssl req -x509 -newkey {key} -nodes -keyout key.pem -out cert.pem -days 30 -set_serial 0x01F20A5D352AE590 \
             -addext keyUsage=digitalSignature,nonRepudiation,keyCertSign -utf8 -subj '/C=PL/O=Fikcja/organizationIdentifier=VATPL-9999999999/CN=Żuraw & Syn, próba'"
        ));
        bench
    }

    pub fn succeeds(&self, command: &str) -> bool {
        let output = Command::new("sh").args(["-c", command]).current_dir(&self.0).output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        output.status.success()
    }

    pub fn run(&self, command: &str) {
        assert!(self.succeeds(command), "{command}");
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }
}
