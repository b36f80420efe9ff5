//! Getting a token from the platform.

use kwit_core::connector::Halt;

use super::{
    client::{Client, TOKEN},
    problems,
};
use crate::{
    oauth::{self, Style, Token},
    transport::{QuotaCharge, Reply, unreachable},
};

/// Tries `usual` and, if that is refused, the other style. Says which one worked.
pub async fn fetch(client: &Client<'_>, usual: Style) -> Result<(Token, Style), Halt> {
    let error = match ask(client, usual).await? {
        Ok(token) => return Ok((token, usual)),
        Err(error) => error,
    };
    let other = match usual {
        Style::Basic => Style::Form,
        Style::Form => Style::Basic,
    };
    let token = ask(client, other).await?.map_err(|_| problems::halt(problems::login_refused(error)))?;
    Ok((token, other))
}

/// The token, or the server's word for its refusal.
async fn ask(client: &Client<'_>, style: Style) -> Result<Result<Token, String>, Halt> {
    let request = client.credential.client.request(client.token_url, style);
    let mut request = request.map_err(|error| unreachable(&error.to_string()))?;
    request.headers_mut().extend(client.credential.header.clone());
    let (account, now) = (client.account, client.account.now());
    let (charge, read) =
        (QuotaCharge::Take(TOKEN.meter(account.seller)), |reply: &Reply| oauth::read(reply, now));
    Ok(client.transport.call(TOKEN.name, account.quota, charge, request, read).await?)
}
