//! Where a credential receives: at its access point, in its mailbox, or both.

use async_trait::async_trait;
use kwit_core::connector::{
    Account, Collected, Fetch, FetchRequest, Halt, Inbox, InboxSource, Item, Material,
};
use kwit_documents::received::plain_address;

use super::{Peppol, carrier::Via, credential::Credential, problems};

#[async_trait]
impl Inbox for Peppol {
    fn sources(&self, credential: &Material) -> Result<Vec<InboxSource>, String> {
        let credential = Credential::read(credential)?;
        let access_point =
            credential.access_point.filter(|via| via.is_hand_off()).map(|_| InboxSource::AccessPoint);
        let sources: Vec<_> =
            access_point.into_iter().chain(credential.mailbox.map(|_| InboxSource::Mailbox)).collect();
        if sources.is_empty() {
            return Err("This credential has nothing to fetch from. That needs the access point `peppyrus` or `phoss` or, \
                        for DE-XRECHNUNG, `imap_host`."
                .to_owned());
        }
        Ok(sources)
    }

    fn has_address(&self, credential: &Material, address: &str) -> bool {
        let own = Credential::read(credential).ok().and_then(|it| it.participant_id);
        own.is_some_and(|own| plain_address(&own) == plain_address(address))
    }

    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt> {
        let page = match (request.source, Credential::of(account)?.access_point) {
            (InboxSource::Mailbox, _) => self.carriers.mailboxes.list(account, request).await,
            (_, Some(Via::Peppyrus)) => self.carriers.peppyrus.list_inbox(account, request).await,
            (_, Some(Via::Phoss)) => self.carriers.phoss.list_unforwarded(account, request).await,
            _ => Err(no_access_point()),
        };
        page.map(Fetch::Listed)
    }

    async fn collect(
        &self,
        account: Account<'_>,
        source: InboxSource,
        items: &[Item],
        bookmark: Option<&str>,
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        match (source, Credential::of(account)?.access_point) {
            (InboxSource::Mailbox, _) => self.carriers.mailboxes.collect(account, items, bookmark).await,
            (_, Some(Via::Peppyrus)) => self.carriers.peppyrus.collect(account, items).await,
            // Another access point must not be shown this one's key.
            _ => Ok(items.iter().map(|_| Err(no_access_point())).collect()),
        }
    }

    fn wants_confirming(&self, source: InboxSource) -> bool {
        source == InboxSource::AccessPoint
    }

    async fn confirm(&self, account: Account<'_>, item: &Item) -> Result<(), Halt> {
        match Credential::of(account)?.access_point {
            Some(Via::Peppyrus) => self.carriers.peppyrus.confirm(account, item).await,
            _ => Ok(()),
        }
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        match Credential::of(account)?.mailbox {
            Some(_) => self.carriers.mailboxes.test(account).await,
            None => Ok(()),
        }
    }
}

fn no_access_point() -> Halt {
    Halt::Unavailable(Box::new(problems::unusable(
        "The credential no longer names the access point that has the messages.",
    )))
}
