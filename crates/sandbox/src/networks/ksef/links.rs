//! Signed links to the file storage, which need no token and spend no quota.

use super::handler::Handler;
use super::refusal::KsefRefusal;
use crate::moment::Moment;

pub(super) const DENIED: KsefRefusal = KsefRefusal::Storage { status: 403, code: "AuthenticationFailed" };

pub(super) fn sign(handler: &Handler, path: &str, until: Moment) -> String {
    format!("{}{path}?se={}&sig={}", handler.request.origin, until.0, signature(handler, path, until))
}

pub(super) fn check(handler: &Handler) -> Result<(), KsefRefusal> {
    let request = handler.request;
    if request.header("authorization").is_some() {
        return Err(KsefRefusal::Storage { status: 400, code: "InvalidAuthenticationInfo" });
    }
    let until = request.parameter("se").and_then(|until| until.parse().ok()).map(Moment).ok_or(DENIED)?;
    let good =
        handler.now < until && request.parameter("sig") == Some(signature(handler, &request.path, until));
    good.then_some(()).ok_or(DENIED)
}

fn signature(handler: &Handler, path: &str, until: Moment) -> String {
    hex::encode(handler.tx.derive(&format!("link {path} {}", until.0)))
}
