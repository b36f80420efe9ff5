//! A login that other credentials borrow: whom a change to it reaches, and who may make one.

use kwit_core::{
    connector::Material,
    spec::{Borrowing, ChannelSpec},
};
use kwit_store::{Credential, Tx};

use super::{
    invalid,
    stored::{Content, Stored},
};
use crate::{Engine, Error, Result, TenantScope};

pub(super) const LENT: &str =
    "Other clients borrow this credential's login, so only the operator may change what it lends.";

/// A borrower that a change to its lender reaches.
#[derive(Clone)]
pub(super) struct Borrower {
    pub credential: Credential,
    /// What its connector gets now, and what it would get.
    pub before: Material,
    pub after: Material,
    /// False if only an option that it inherits changes, such as the offline certificate.
    pub gets_new_login: bool,
}

impl Engine {
    /// The borrowers for which it matters that their lender goes from `before` to `after`. If any belongs to
    /// another client, only the operator may do that.
    pub(super) fn borrowers_reached(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        lender: &Credential,
        (before, after): (&Content, &Content),
    ) -> Result<Vec<Borrower>> {
        let borrowers = tx.borrowers(lender.id)?;
        if after.uses.is_some_and(|uses| uses == lender.id || !borrowers.is_empty()) {
            return Err(Error::conflict(
                "credential-in-use",
                "A credential that lends its certificate cannot borrow one.",
            ));
        }
        let (connector, mut reached) = (self.connector(lender.channel)?, Vec::new());
        let spec = &connector.spec().credential;
        for credential in borrowers.into_iter().filter(|_| before != after) {
            let own = tx.credential_material(credential.id)?;
            let [before, after] = [before, after].map(|lent| connector.borrow_credential(&own, &lent.own));
            if matches!((&before, &after), (Ok(before), Ok(after)) if spec.differences(before, after).is_empty())
            {
                continue;
            }
            if !tenant.covers(&credential.client) {
                return Err(Error::Forbidden(LENT));
            }
            let after =
                after.map_err(|why| invalid(format!("Others borrow this credential's login, and {why}.")))?;
            let before = before.unwrap_or(own);
            reached.push(Borrower {
                gets_new_login: !spec.is_same_login(&before, &after),
                credential,
                before,
                after,
            });
        }
        Ok(reached)
    }

    /// Refuses a client's key that would withdraw a login which the operator has given for other clients too.
    pub(super) fn check_may_discard(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        stored: &Stored,
    ) -> Result<()> {
        let by_operator =
            stored.replacement.as_ref().is_some_and(|it| it.given_by == kwit_store::AddedBy::Operator);
        if by_operator && tx.borrowers(stored.credential.id)?.iter().any(|it| !tenant.covers(&it.client)) {
            return Err(Error::Forbidden(LENT));
        }
        Ok(())
    }
}

/// A client's key must not point a borrowed login at another taxpayer, sender or mailbox.
pub(super) fn check_borrower(
    tenant: &TenantScope,
    spec: &ChannelSpec,
    (before, after): (&Content, &Content),
) -> Result<()> {
    if *tenant == TenantScope::Operator || after.uses.is_none() {
        return Ok(());
    }
    if after.uses != before.uses {
        return tenant.require_operator();
    }
    let changed = spec.credential.differences(&before.own, &after.own);
    if changed.iter().any(|field| field.borrowing != Borrowing::ClientSets) {
        return Err(Error::Forbidden(
            "This credential borrows its login, so only the operator may change whom that login acts for.",
        ));
    }
    Ok(())
}
