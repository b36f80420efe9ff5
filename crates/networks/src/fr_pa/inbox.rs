//! Fetching suppliers' invoices: a search for incoming flows, and then each one's original file.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    TaxId,
    connector::{
        Account, Collected, Fetch, FetchRequest, Halt, Inbox, InboxSource, Item, ListPage, Parcel,
        Particulars,
    },
    waits::before,
};
use kwit_documents::{RoutingParty, received, routing};
use serde::{Deserialize, Serialize};

use super::{
    FrPa, SEARCH_PATIENCE,
    client::FLOW,
    flows::{Flow, Kind, SELF_BILLED_SALE},
    paging::{Page, Place},
    problems,
    status_message::siren,
};
use crate::{collecting, offload::offload};

/// No bound on a search's lag is published, so each run lists this much again.
const OVERLAP: Duration = Duration::from_secs(6 * 3600);

#[derive(Serialize, Deserialize)]
struct Bookmark {
    from: Timestamp,
    started_at: Timestamp,
    place: Place,
}

#[async_trait]
impl Inbox for FrPa {
    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt> {
        let saved = collecting::read_bookmark::<Bookmark>(request.bookmark.as_deref());
        let Bookmark { from, started_at, place } =
            saved.filter(|it| it.from == request.from).unwrap_or(Bookmark {
                from: request.from,
                started_at: account.now(),
                place: Place::after(before(request.from, OVERLAP)),
            });
        let Page { flows, next, gap } = self.client(account)?.page(Kind::Received, &place).await?;
        let item = |it: Flow| Item { id: it.flow_id, at: it.submitted_at, note: it.flow_type };
        let unlisted = |at| (Item { id: format!("at {at}"), at, note: None }, problems::crowded_instant(at));
        Ok(Fetch::Listed(ListPage {
            overdue: None,
            items: flows.into_iter().filter(Flow::is_live).map(item).collect(),
            lost: gap.map(unlisted).into_iter().collect(),
            complete_until: next.is_none().then(|| before(started_at, SEARCH_PATIENCE)),
            bookmark: next
                .and_then(|place| serde_json::to_string(&Bookmark { from, started_at, place }).ok()),
        }))
    }

    async fn collect(
        &self,
        account: Account<'_>,
        _: InboxSource,
        items: &[Item],
        _: Option<&str>,
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        collecting::collect(account, &FLOW.meter(account.seller), items, |item| self.download(account, item))
            .await
    }
}

impl FrPa {
    async fn download(&self, account: Account<'_>, item: &Item) -> Result<Collected, Halt> {
        let mut client = self.client(account)?;
        let (file, names_company) =
            (client.original(&item.id).await?, client.credential.organization_id.is_some());
        let (item, own, now) = (item.clone(), account.seller.national().to_owned(), account.now());
        offload(move || {
            // The platform has checked the file, and gives no hash that would show a cut.
            if !received::is_whole(&file) {
                return Err(problems::unreadable("a received invoice, which was cut short"));
            }
            let is_sale = item.note.as_deref() == Some(SELF_BILLED_SALE);
            let by_routing =
                routing(&file).ok().and_then(|it| any_siren(if is_sale { &it.seller } else { &it.buyer }));
            let listed = Particulars { accepted_at: Some(item.at), ..Particulars::default() };
            let arrival = received::arrival(&item.id, file.into(), listed, now);
            let party = if is_sale { &arrival.particulars.seller } else { &arrival.particulars.buyer };
            let by_vat_id =
                party.tax_id.as_ref().filter(|id| id.as_str().starts_with("FR")).map(TaxId::essence);
            // One login can serve several companies, and may be shown the flows of them all.
            Ok(match by_routing.or(by_vat_id) {
                Some(siren) if siren != own => Collected::nothing(),
                None if !names_company => Collected::Lost(problems::whose_invoice(&item.id)),
                _ => Collected::of(Parcel { arrivals: vec![arrival], ..Parcel::default() }),
            })
        })
        .await?
    }
}

/// From the party's legal id, or else from its address in the French directory, which begins with one.
fn any_siren(party: &RoutingParty) -> Option<String> {
    let address = party.endpoint.as_ref().filter(|it| it.scheme.as_deref() == Some("0225"));
    let start =
        address.and_then(|it| it.value.get(..9)).filter(|it| it.bytes().all(|byte| byte.is_ascii_digit()));
    siren(party).or(start.map(str::to_owned))
}
