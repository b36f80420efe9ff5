//! The text that lies beside a file which was not taken.

use kwit_core::Problem;
use kwit_engine::WatchedFile;

use crate::output::{findings, instant};

pub fn of_refusals(refusals: &[WatchedFile]) -> Vec<u8> {
    let each = |it: &WatchedFile| {
        let problem = it.problem.as_ref()?;
        let entry = it.entry.as_ref().map(|entry| format!(", {entry},")).unwrap_or_default();
        let deadline = it.deadline_at.map(|at| format!("Deadline: {}\n", instant(at))).unwrap_or_default();
        Some(format!(
            "{}{entry} was refused. {} [{}]{}\nNext: {}\n{deadline}Id: {}\n",
            it.name,
            problem.message,
            problem.code,
            findings(&it.findings),
            problem.next_step,
            it.id
        ))
    };
    refusals.iter().filter_map(each).collect::<Vec<_>>().join("\n").into_bytes()
}

pub fn of_waiting(name: &str, problem: &Problem) -> Vec<u8> {
    format!(
        "{name} has not been taken. {} [{}]\nNext: {}\n",
        problem.message, problem.code, problem.next_step
    )
    .into_bytes()
}
