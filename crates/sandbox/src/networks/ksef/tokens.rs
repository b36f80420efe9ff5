//! Bearer tokens. They are JWTs that name their login, so only the login is stored.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::auth::Login;
use super::handler::Handler;
use super::refusal::KsefRefusal;
use super::{Group, KsefRoute};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::Incoming;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Purpose {
    Authentication,
    Access,
    Refresh,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    typ: Purpose,
    login: i64,
    /// Counts the access tokens of a login.
    serial: u32,
    until: Moment,
    exp: i64,
}

pub(super) struct Bearer {
    claims: Claims,
    pub login: Login,
}

pub(super) fn issue(handler: &Handler, login: &Login, typ: Purpose, until: Moment) -> Value {
    let valid_until = handler.reported_time(until);
    let claims =
        Claims { typ, login: login.id, serial: login.tokens_issued, until, exp: valid_until.as_second() };
    let signed = format!(
        "{}.{}",
        BASE64.encode(r#"{"alg":"HS256","typ":"JWT"}"#),
        BASE64.encode(json!(claims).to_string())
    );
    json!({ "token": format!("{signed}.{}", BASE64.encode(handler.tx.derive(&signed))), "validUntil": valid_until })
}

/// The request's token if it is ours, whether or not it is still good.
pub(super) fn bearer(tx: &Tx, request: &Incoming) -> Result<Option<Bearer>> {
    let read = || {
        let (scheme, token) = request.header("authorization")?.split_once(' ')?;
        let (signed, signature) = token.rsplit_once('.')?;
        (scheme.eq_ignore_ascii_case("bearer") && BASE64.encode(tx.derive(signed)) == signature)
            .then_some(())?;
        serde_json::from_slice::<Claims>(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()
    };
    let Some(claims) = read() else { return Ok(None) };
    Ok(Login::get(tx, claims.login)?.map(|login| Bearer { claims, login }))
}

pub(super) fn authorise(handler: &mut Handler) -> Result<(), KsefRefusal> {
    let accepted: &[Purpose] = match (handler.target.route, handler.target.group) {
        (KsefRoute::LoginStatus | KsefRoute::Redeem, _) => &[Purpose::Authentication],
        (KsefRoute::Refresh, _) => &[Purpose::Refresh],
        (KsefRoute::Logout, _) => &[Purpose::Access, Purpose::Refresh],
        (_, None | Some(Group::Anonymous)) => return Ok(()),
        _ => &[Purpose::Access],
    };
    let Bearer { claims, login } = handler.bearer.as_mut().ok_or(KsefRefusal::Unauthorized)?;
    let access = claims.typ == Purpose::Access;
    if !accepted.contains(&claims.typ)
        || claims.until <= handler.now
        || access && claims.serial <= login.tokens_void
    {
        return Err(KsefRefusal::Unauthorized);
    }
    let revoke =
        claims.typ != Purpose::Authentication && !login.revoked && handler.faults.fires(&Effect::RevokeLogin);
    if revoke || access && handler.faults.fires(&Effect::ExpireAccessToken) {
        login.revoked |= revoke;
        login.tokens_void = login.tokens_issued;
        login.save(handler.tx)?;
        if access {
            return Err(KsefRefusal::Unauthorized);
        }
    }
    Ok(())
}
