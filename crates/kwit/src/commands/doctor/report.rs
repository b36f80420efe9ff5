//! The doctor's rows, printed as they are found, since a network may take long to fail.

use serde::Serialize;

use crate::{exit::Exit, output::Output};

const OK: &str = "ok";
/// Kwit works, but someone should look.
const WARNING: &str = "warning";
const FAILED: &str = "failed";

#[derive(Serialize)]
struct Row {
    check: &'static str,
    status: &'static str,
    message: String,
    next_step: Option<String>,
}

pub struct DoctorReport {
    out: Output,
    has_failure: bool,
}

impl DoctorReport {
    pub fn new(out: Output) -> Self {
        Self { out, has_failure: false }
    }

    pub fn ok(&mut self, check: &'static str, message: impl Into<String>) {
        self.add(Row { check, status: OK, message: message.into(), next_step: None });
    }

    pub fn warning(&mut self, check: &'static str, message: impl Into<String>, next_step: impl Into<String>) {
        let next_step = Some(next_step.into());
        self.add(Row { check, status: WARNING, message: message.into(), next_step });
    }

    pub fn failed(&mut self, check: &'static str, message: impl Into<String>, next_step: impl Into<String>) {
        let next_step = Some(next_step.into());
        self.add(Row { check, status: FAILED, message: message.into(), next_step });
    }

    pub fn exit(self) -> Exit {
        if self.has_failure { Exit::Refused } else { Exit::Done }
    }

    fn add(&mut self, row: Row) {
        self.has_failure |= row.status == FAILED;
        self.out.show(&row, || {
            let next = row.next_step.as_ref().map(|step| format!("\n{:21}Next: {step}", ""));
            format!("{:9}{:12}{}{}", row.status, row.check, row.message, next.unwrap_or_default())
        });
    }
}
