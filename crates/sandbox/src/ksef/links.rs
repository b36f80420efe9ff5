//! Signed links to the file storage, which need no token and spend no quota.

use super::refusal::Refusal;
use super::visit::Visit;
use crate::moment::Moment;

pub(super) const DENIED: Refusal = Refusal::Storage { status: 403, code: "AuthenticationFailed" };

pub(super) fn sign(visit: &Visit, path: &str, until: Moment) -> String {
    format!("{}{path}?se={}&sig={}", visit.request.origin, until.0, signature(visit, path, until))
}

pub(super) fn check(visit: &Visit) -> Result<(), Refusal> {
    let request = visit.request;
    if request.header("authorization").is_some() {
        return Err(Refusal::Storage { status: 400, code: "InvalidAuthenticationInfo" });
    }
    let until = request.parameter("se").and_then(|until| until.parse().ok()).map(Moment).ok_or(DENIED)?;
    let good = visit.now < until && request.parameter("sig") == Some(signature(visit, &request.path, until));
    good.then_some(()).ok_or(DENIED)
}

fn signature(visit: &Visit, path: &str, until: Moment) -> String {
    hex::encode(visit.tx.derive(&format!("link {path} {}", until.0)))
}
