//! Taking an invoice in within another's transaction, so that both commit or neither does.

use std::time::Duration;

use kwit_core::Facts;
use kwit_store::Tx;

use super::{Intake, Pool, Submission, admit::Admission, check::Outcome};
use crate::{Engine, Error, Reach, Result};

/// A submission that has been checked, whatever the verdict.
pub(crate) struct Examined(Vec<Outcome>);

impl Examined {
    /// `None` if it is not valid.
    pub fn facts(&self) -> Option<&Facts> {
        Some(&self.0.first()?.as_ref().ok()?.document()?.facts)
    }
}

impl Engine {
    pub(crate) async fn examine(&self, submission: Submission) -> Result<Examined> {
        // A client's own source, so no finding may tell of other clients.
        let reach = submission.options.client.clone().map_or(Reach::Operator, Reach::Client);
        self.check(&reach, vec![submission], Pool::Wait).await.map(Examined)
    }

    /// The outer error is ours, and the inner one the invoice's.
    pub(crate) fn admit_examined(&self, tx: &mut Tx<'_>, examined: Examined) -> Result<Intake> {
        let admission =
            Admission { upload: None, due_in: Duration::ZERO, idempotency_key: None, rehearsed: Vec::new() };
        self.admit(tx, examined.0, &admission)?
            .results
            .pop()
            .ok_or(Error::Internal("a submission had no result"))
    }
}
