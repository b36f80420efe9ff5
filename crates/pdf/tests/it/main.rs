#![allow(clippy::unwrap_used)]

mod completeness;
mod en16931;
mod hybrid;
mod input;
mod logo;
mod poppler;
mod printed;

use std::path::{Path, PathBuf};

const PLAIN: &str = include_str!("../documents/plain.xml");

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// What a script in `peers` prints about a folder.
fn peer(script: &str, folder: &Path) -> String {
    let mut python = std::process::Command::new("python3");
    let output = python.arg(repository("peers").join(script)).arg(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
