//! Taking an invoice in as part of the caller's transaction, so that both commit or neither does.

use kwit_core::Facts;
use kwit_store::Tx;

use super::{Intake, Submission, admit::Admission, check::CheckResult};
use crate::{Engine, Error, Result, TenantScope, runtime::WhenBusy};

/// A submission that has been checked, whatever the verdict.
pub(crate) struct CheckedSubmission(Vec<CheckResult>);

impl CheckedSubmission {
    /// `None` if it is not valid.
    pub fn facts(&self) -> Option<&Facts> {
        Some(&self.0.first()?.as_ref().ok()?.document()?.facts)
    }
}

impl Engine {
    pub(crate) async fn check_one(&self, submission: Submission) -> Result<CheckedSubmission> {
        // A client's own source, so no finding may tell of other clients.
        let tenant = submission.options.client.clone().map_or(TenantScope::Operator, TenantScope::Client);
        let mut checked = self.check(&tenant, vec![submission], WhenBusy::Wait).await?;
        if let Some(Ok(referring)) = checked.pop_if(|it| it.as_ref().is_ok_and(|it| it.refers())) {
            checked.push(Ok(self.compare_ahead(referring, None).await?));
        }
        Ok(CheckedSubmission(checked))
    }

    /// The outer error is a fault of Kwit's, and the inner one is a fault of the invoice.
    pub(crate) fn admit_checked(&self, tx: &mut Tx<'_>, checked: CheckedSubmission) -> Result<Intake> {
        let mut admitted = self.admit(tx, checked.0, &Admission::default())?;
        // Its originals are large, and have changed since it was checked.
        if let Some(unready) = admitted.unready {
            return Err(unready.cause);
        }
        admitted.results.pop().ok_or(Error::Internal("a submission had no result"))
    }
}
