//! One try at a person's change to a credential.
//!
//! Options take effect at once. A new login takes over only once it has worked, unless the old one does
//! not work either.

use kwit_core::{
    Id, Problem, TaxId,
    connector::{InboxRole, Material},
};
use kwit_store::{AccountName, AddedBy, Credential, CredentialStatus, ReplacementLogin, Tx};

use super::{
    NewCredential, invalid,
    lending::check_borrower,
    replacement::{NewLogin, TakeOver},
    request::Request,
    rights::Duties,
    save::{lock_unchanged, needs_fresh_login},
    stored::{Content, Readable, Stored},
    trial::{Progress, Refusal},
};
use crate::{Engine, Error, Result, TenantScope};

/// A change that has been checked and tested, and is ready to be written.
#[derive(Clone)]
struct Change {
    tenant: TenantScope,
    name: AccountName,
    stored: Option<Stored>,
    sync_roles: Vec<InboxRole>,
    /// Whether the operator adds the credential anew, after which it routes.
    is_added_by_operator: bool,
    /// The present login with the new options, if there are any.
    with_options: Option<Readable>,
    login: LoginChange,
    discards_enrollment: bool,
}

#[derive(Clone)]
enum LoginChange {
    None,
    New(Box<NewLogin>),
    /// The replacement gets the new options too, or its taking over would undo them.
    UpdatesReplacement(Box<Readable>),
    DiscardsReplacement,
}

impl Engine {
    /// `None` if another change was stored meanwhile, in which case nothing of this one is.
    pub(super) async fn change_credential(
        &self,
        tenant: TenantScope,
        id: Option<Id>,
        new: NewCredential,
    ) -> Result<Option<Id>> {
        let (asker, asked) = (tenant.clone(), new.clone());
        let Request { name, stored, given } =
            self.read(move |engine, tx| engine.read_request(tx, &asker, id, asked)).await?;
        let spec = self.spec(name.channel)?;
        let present_roles = stored.as_ref().map_or(&[][..], |it| &it.credential.sync_roles);
        let sync_roles = self.sync_roles(name.channel, present_roles, new.sync, new.sync_roles)?;

        // A change builds on a login that is waiting, since that is what the person gave last.
        let pending = stored.as_ref().and_then(Stored::pending).filter(|_| !new.discards_replacement);
        let base = pending.map(Content::of).or(stored.as_ref().map(|it| it.content.clone()));
        let base = base.unwrap_or_else(Content::empty);
        if new.uses.flatten().is_some_and(|uses| base.uses != Some(uses)) {
            tenant.require_operator()?;
        }
        let wanted = base.merged(spec, &name.seller, &given, new.uses)?;
        check_borrower(&tenant, spec, (&base, &wanted))?;

        // Repeating the login asks for it to be tested again.
        let gives_login = spec.credential.gives_login(&given) || new.uses.flatten().is_some();
        let tests_login =
            gives_login || (new.force && pending.is_some()) || !wanted.is_same_login(spec, &base);
        let options = spec.credential.plain_options(&given);
        let with_options = match &stored {
            Some(stored) => match self.with_options(&tenant, stored, &options).await {
                // An option may fit only the new login, as a portal's mailbox needs a relay.
                Err(Error::Invalid { .. }) if tests_login || pending.is_some() => None,
                read => read?,
            },
            None => None,
        };
        let login = match stored.as_ref().and_then(|it| it.replacement.as_ref()) {
            _ if tests_login => {
                let duties = Duties {
                    syncs: !sync_roles.is_empty(),
                    present: stored.as_ref().map(|it| &it.credential),
                };
                LoginChange::New(Box::new(
                    self.test_change(&tenant, (&name, duties), &stored, wanted, new.force).await?,
                ))
            }
            Some(_) if new.discards_replacement => LoginChange::DiscardsReplacement,
            Some(replacement) => {
                let before = Content::of(replacement);
                let after = before.merged(spec, &name.seller, &options, None)?;
                check_borrower(&tenant, spec, (&before, &after))?;
                if after == before {
                    LoginChange::None
                } else {
                    match self.readable(name.channel, after).await {
                        Err(Error::Invalid { .. }) if pending.is_none() => LoginChange::DiscardsReplacement,
                        read => LoginChange::UpdatesReplacement(Box::new(read?)),
                    }
                }
            }
            None => LoginChange::None,
        };
        if !tests_login && let Some(stored) = &stored {
            check_sync(&name, stored.credential.context.as_ref(), !sync_roles.is_empty())?;
        }
        let is_added_by_operator = id.is_none() && gives_login && tenant == TenantScope::Operator;
        let change = Change {
            tenant,
            name,
            stored,
            sync_roles,
            is_added_by_operator,
            with_options,
            login,
            discards_enrollment: new.discards_enrollment,
        };
        self.change_with_slow_work(move |engine, tx| change.write(engine, tx)).await
    }

    /// The present login with `options`, unless it has them all.
    async fn with_options(
        &self,
        tenant: &TenantScope,
        stored: &Stored,
        options: &Material,
    ) -> Result<Option<Readable>> {
        let Credential { channel, seller, .. } = &stored.credential;
        let spec = self.spec(*channel)?;
        let content = stored.content.merged(spec, seller, options, None)?;
        if spec.credential.differences(&stored.content.own, &content.own).is_empty() {
            return Ok(None);
        }
        check_borrower(tenant, spec, (&stored.content, &content))?;
        self.readable(*channel, content).await.map(Some)
    }

    async fn test_change(
        &self,
        tenant: &TenantScope,
        (name, duties): (&AccountName, Duties<'_>),
        stored: &Option<Stored>,
        wanted: Content,
        force: bool,
    ) -> Result<NewLogin> {
        let borrowers = match stored.clone() {
            None => Vec::new(),
            Some(stored) => {
                let (tenant, wanted) = (tenant.clone(), wanted.clone());
                let reached = self.read(move |engine, tx| {
                    engine.check_may_discard(tx, &tenant, &stored)?;
                    engine.borrowers_reached(tx, &tenant, &stored.credential, (&stored.content, &wanted))
                });
                reached.await?
            }
        };
        let readable = self.readable(name.channel, wanted).await?;
        let context = readable.facts.context.as_ref();
        check_sync(name, context, duties.syncs)?;
        if duties.syncs {
            self.connector(name.channel)?.inbox().sources(&readable.material).map_err(invalid)?;
        }
        // The stored key may be the operator's, and good for taxpayers that are not this client's.
        let is_moved = |it: &Credential| {
            context.is_some_and(|new| *new != name.seller && Some(new) != it.context.as_ref())
        };
        if *tenant != TenantScope::Operator && duties.present.is_some_and(is_moved) {
            return Err(Error::Forbidden(
                "Only the operator may give a stored credential another `context`. Remove it, and add it anew.",
            ));
        }
        let old_has_expired = match stored {
            Some(stored) => self.login_has_expired(stored).await?,
            None => false,
        };
        match self.try_new_login((name, duties), &readable, &borrowers, Progress::default()).await? {
            Ok(progress) => Ok(NewLogin { readable, progress, old_has_expired, force }),
            Err(refusal) => Err(Error::CredentialRefused(Box::new(naming_borrower(refusal)))),
        }
    }
}

impl Change {
    fn write(self, engine: &Engine, tx: &mut Tx<'_>) -> Result<Option<Id>> {
        let Self {
            tenant,
            name,
            stored,
            sync_roles,
            is_added_by_operator,
            with_options,
            login,
            discards_enrollment,
        } = self;
        if stored.is_none() {
            tx.ensure_client(&name.client)?;
        }
        let new = match &login {
            LoginChange::New(new) => Some(&new.readable),
            LoginChange::UpdatesReplacement(readable) => Some(&**readable),
            LoginChange::None | LoginChange::DiscardsReplacement => None,
        };
        let read_earlier = stored.as_ref().map(|it| &it.credential);
        if !lock_unchanged(tx, &name, read_earlier, with_options.iter().chain(new))? {
            return Ok(None);
        }
        let Some(stored) = stored else {
            let LoginChange::New(new) = login else {
                return Err(Error::Internal("a new credential has no login"));
            };
            return engine.add_credential(tx, name, &new, sync_roles, tenant.added_by()).map(Some);
        };

        let id = stored.credential.id;
        let added_by = if is_added_by_operator { AddedBy::Operator } else { stored.credential.added_by };
        tx.revise_credential(id, &sync_roles, added_by)?;
        // Its status may have changed during the trial.
        let credential = tx.credential(id)?.ok_or(Error::NotFound("credential"))?;
        let options = with_options.as_ref().map(|it| &it.content.own);
        engine.overrule_enrollment(tx, &tenant, &credential, discards_enrollment, options)?;
        let stored = Stored { credential, ..stored };
        match login {
            LoginChange::New(new) => {
                engine.check_may_discard(tx, &tenant, &stored)?;
                if write_new_login(engine, tx, &tenant, &stored, &new)? {
                    return Ok(Some(id));
                }
            }
            LoginChange::UpdatesReplacement(readable) => {
                update_replacement(engine, tx, &tenant, &stored, &readable)?
            }
            LoginChange::DiscardsReplacement => {
                engine.check_may_discard(tx, &tenant, &stored)?;
                tx.remove_replacement(id)?;
            }
            LoginChange::None => {}
        }
        match with_options {
            Some(readable) => engine.save_options(tx, &tenant, &stored, &readable)?,
            None => engine.follow_sync_roles(tx, &stored.credential)?,
        }
        Ok(Some(id))
    }
}

fn check_sync(name: &AccountName, context: Option<&TaxId>, syncs: bool) -> Result<()> {
    match context.filter(|context| syncs && **context != name.seller) {
        Some(context) => Err(invalid(format!(
            "With this `context`, `sync` would fetch the invoices of {context} as the seller's. Turn it off here, and on for that taxpayer's own credential."
        ))),
        None => Ok(()),
    }
}

/// Says whether it took over, with all its options.
fn write_new_login(
    engine: &Engine,
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    stored: &Stored,
    new: &NewLogin,
) -> Result<bool> {
    let present = &stored.credential;
    if present.status == CredentialStatus::Working
        && new.readable.content.is_same_login(engine.spec(present.channel)?, &stored.content)
        && !(new.progress.works && needs_fresh_login(tx, present)?)
    {
        // It is the login in use, so its tokens and sessions are still good.
        tx.remove_replacement(present.id)?;
        if new.progress.works {
            let details = new.progress.details.clone().or(&present.details);
            let tested = Credential { tested_at: Some(tx.now()), details, ..present.clone() };
            engine.save_options(
                tx,
                tenant,
                &Stored { credential: tested, ..stored.clone() },
                &new.readable,
            )?;
        }
        return Ok(new.progress.works);
    }
    match engine.take_over(tx, tenant, stored, new)? {
        TakeOver::Done => Ok(true),
        TakeOver::NotYet(obstacle) => {
            let login = ReplacementLogin {
                material: new.readable.content.own.clone(),
                uses: new.readable.content.uses,
                given_by: tenant.added_by(),
                borrowers: Vec::new(),
                blind: Vec::new(),
                force: new.force,
                fruitless_tries: 0,
            };
            let since = tx.now();
            engine.keep_pending(tx, present, new, login, since, obstacle).map(|()| false)
        }
    }
}

fn update_replacement(
    engine: &Engine,
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    stored: &Stored,
    readable: &Readable,
) -> Result<()> {
    let present = &stored.credential;
    let (Some(shown), Some(login)) = (present.replacement.as_ref(), &stored.replacement) else {
        return Ok(());
    };
    engine.borrowers_reached(tx, tenant, present, (&Content::of(login), &readable.content))?;
    let login = ReplacementLogin { material: readable.content.own.clone(), ..login.clone() };
    let keychain = engine.connector(present.channel)?.keychain_name(&readable.material);
    Ok(tx.save_replacement(present.id, shown, &login, keychain)?)
}

/// Whoever may change a lent login may see all its borrowers, so the reply can name one.
fn naming_borrower(Refusal { problem, borrower }: Refusal) -> Problem {
    let Some(Credential { id, client, seller, .. }) = borrower else { return problem };
    Problem {
        message: format!(
            "The new login is refused for {seller} of client `{client}` (credential {id}), which borrows this one and \
             works with the old login. {}",
            problem.message
        ),
        next_step:
            "Have that seller authorise the new login, or give it a credential of its own. Then try again."
                .to_owned(),
        ..problem
    }
}
