//! Fetching invoices from a mailbox by IMAP.
//!
//! Each mail is an item, named by its UID. When the server renumbers the folder, all of it is listed
//! again, and a document that is there already is known by its hash. A mail that was waiting under its
//! old UID is looked for by its fingerprint, and is a gap if it has gone. A UID that was given out and
//! never listed is the only trace of a mail that left the folder between two runs.

pub mod fields;
mod guard;
mod imap;
mod problems;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{
    Sha256,
    connector::{Account, Collected, FetchRequest, Halt, Item, ListPage},
    waits::{after, before},
};
use kwit_documents::received::{self, MAX_BYTES};
use serde::{Deserialize, Serialize};

use self::imap::{Folder, Heading};
use super::credential::{Credential, IMAP_FIELDS};
use crate::{
    Transport,
    collecting::{STEP_BYTES, read_bookmark},
    credential_values::CredentialValues,
    mail::{Dial, Login, Tls, Tokens, relay},
    offload::offload,
};

const PAGE_SIZE: u32 = 2000;
/// Longer than other steps, since each costs a login.
const STEP_TIME: Duration = Duration::from_secs(10);
/// A server dates a mail a moment before it shows it.
const LAG: Duration = Duration::from_secs(60);

pub struct Mailbox {
    host: String,
    port: u16,
    tls: Tls,
    login: Login,
    folder: String,
    /// Whether a UID that was never listed is a gap.
    reports_removed: bool,
}

impl Mailbox {
    pub fn read(values: CredentialValues<'_>) -> Result<Option<Self>, String> {
        use fields::*;
        let Some(host) = values.text(&HOST).map(|text| relay::host(HOST.name, &text)).transpose()? else {
            return values
                .first_given(IMAP_FIELDS)
                .map_or(Ok(None), |name| Err(format!("`{name}` needs `imap_host`.")));
        };
        let port = values.text(&PORT).map(|text| relay::port(PORT.name, &text)).transpose()?;
        let tls = match values.text(&TLS).map(|word| word.to_ascii_lowercase()).as_deref() {
            Some("off") => Tls::Off,
            Some("starttls") => Tls::ByUpgrade,
            None if port == Some(143) => Tls::ByUpgrade,
            _ => Tls::FromStart,
        };
        let login = relay::login(values, [USER, PASSWORD, TOKEN_URL, CLIENT_ID, CLIENT_SECRET, SCOPE])?;
        let login = login.ok_or("`imap_host` needs `imap_user`.")?;
        let reports_removed =
            values.text(&REMOVED_MAIL).is_none_or(|word| !word.eq_ignore_ascii_case("ignore"));
        Ok(Some(Self {
            host,
            port: port.unwrap_or(if tls == Tls::FromStart { 993 } else { 143 }),
            tls,
            login,
            reports_removed,
            folder: values.text(&FOLDER).unwrap_or("INBOX".to_owned()),
        }))
    }
}

#[derive(Serialize, Deserialize)]
struct Bookmark {
    /// Which numbering of which folder the rest is about.
    numbering: String,
    /// The last UID that has been listed. A sweep starts it again from 0.
    listed: u32,
    /// Up to here, each UID has been listed, reported as removed, or was there before Kwit came.
    accounted_for: u32,
    /// In the middle of a run, where that was asked to start.
    run_from: Option<Timestamp>,
}

pub struct Mailboxes {
    dial: Arc<dyn Dial>,
    timeout: Duration,
    tokens: Tokens,
}

impl Mailboxes {
    pub fn new(dial: Arc<dyn Dial>, to_token_servers: Transport) -> Self {
        Self { dial, timeout: to_token_servers.timeout(), tokens: Tokens::new(to_token_servers) }
    }

    pub async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        self.open(&mailbox_of(account)?, account).await?.0.close().await;
        Ok(())
    }

    pub async fn list(&self, account: Account<'_>, request: &FetchRequest) -> Result<ListPage, Halt> {
        let (mailbox, started_at) = (mailbox_of(account)?, account.now());
        let (mut folder, numbering) = self.open(&mailbox, account).await?;
        let goes_back = request.reached.is_none_or(|reached| request.from < reached);
        let saved =
            read_bookmark::<Bookmark>(request.bookmark.as_deref()).filter(|it| it.numbering == numbering);
        let goes_on = |it: &&Bookmark| !goes_back || it.run_from == Some(request.from);
        let listed = saved.as_ref().filter(goes_on).map_or(0, |it| it.listed);
        let last = folder.last_uid().await?;
        let last_given = folder.last_given.max(last);
        let accounted_for = saved.map_or(last_given, |it| it.accounted_for);
        let (headings, listed) = next_headings(&mut folder, listed, last).await?;
        folder.close().await;

        let is_last = listed >= last;
        let mut page =
            ListPage { complete_until: is_last.then(|| before(started_at, LAG)), ..ListPage::default() };
        let reached = accounted_for.max(if is_last { last_given } else { listed });
        let seen = headings.iter().filter(|it| it.uid > accounted_for).count();
        let removed = ((reached - accounted_for) as usize).saturating_sub(seen);
        if removed > 0 && mailbox.reports_removed {
            let at = request.reached.unwrap_or(request.from);
            let item = Item { id: format!("{numbering} removed before {reached}"), at, note: None };
            page.lost.push((item, problems::removed(removed, at, started_at)));
        }
        for Heading { uid, size, received_at, fingerprint } in headings {
            let at = received_at.unwrap_or(request.from).min(started_at);
            let item =
                Item { id: format!("{numbering} {uid}"), at, note: Some(format!("{size} {fingerprint}")) };
            match size as usize {
                0..=MAX_BYTES => page.items.push(item),
                _ => page.lost.push((item, problems::too_large(at))),
            }
        }
        let run_from = (!is_last).then_some(request.from);
        let bookmark = Bookmark { numbering, listed, accounted_for: reached, run_from };
        Ok(ListPage { bookmark: serde_json::to_string(&bookmark).ok(), ..page })
    }

    pub async fn collect(
        &self,
        account: Account<'_>,
        items: &[Item],
        bookmark: Option<&str>,
    ) -> Result<Vec<Result<Collected, Halt>>, Halt> {
        let (mut folder, numbering) = self.open(&mailbox_of(account)?, account).await?;
        // Until then, a mail under its old number is all that shows that something is still to come.
        let is_listed_anew = read_bookmark::<Bookmark>(bookmark)
            .is_some_and(|it| it.numbering == numbering && it.run_from.is_none());
        let (mut all, mut bytes, start_by) = (Vec::new(), 0, after(account.now(), STEP_TIME));
        let has_old_uids =
            is_listed_anew && items.iter().any(|it| !it.id.starts_with(&format!("{numbering} ")));
        let still_there = if has_old_uids { fingerprints(&mut folder).await? } else { BTreeSet::new() };
        for item in items {
            let (at, now) = (item.at, account.now());
            let uid =
                item.id.rsplit_once(' ').filter(|it| it.0 == numbering).and_then(|it| it.1.parse().ok());
            let (size, fingerprint) =
                item.note.as_ref().and_then(|it| it.split_once(' ')).unwrap_or_default();
            let collected = match uid {
                None if still_there.contains(fingerprint) => Collected::nothing(),
                None if is_listed_anew => Collected::Lost(problems::gone(at)),
                None => Collected::Renamed,
                Some(uid) => match folder.mail(uid, size.parse().unwrap_or(0)).await {
                    Ok(Some(mail)) => match offload(move || received::open_mail(mail, at, now)).await {
                        Ok(parcel) => Collected::of(parcel),
                        Err(halt) => {
                            all.push(Err(halt));
                            continue;
                        }
                    },
                    Ok(None) => Collected::Lost(problems::gone(at)),
                    Err(halt) => {
                        all.push(Err(halt));
                        return Ok(all);
                    }
                },
            };
            bytes += collected.size();
            all.push(Ok(collected));
            if bytes >= STEP_BYTES || now > start_by {
                break;
            }
        }
        folder.close().await;
        Ok(all)
    }

    /// The folder, and a name for its present numbering. A token that is refused is renewed, once.
    async fn open(&self, mailbox: &Mailbox, account: Account<'_>) -> Result<(Folder, String), Halt> {
        let mut may_renew = true;
        let folder = loop {
            let secret =
                self.tokens.secret_for(&mailbox.login, account.now()).await.map_err(problems::no_token)?;
            match Folder::open(&*self.dial, mailbox, secret.expose(), self.timeout).await {
                Err(Halt::Credential { .. }) if self.tokens.forget(&mailbox.login) && may_renew => {
                    may_renew = false
                }
                opened => break opened?,
            }
        };
        let place =
            Sha256::of(format!("{:?}", (&mailbox.host, &mailbox.login.user, &mailbox.folder)).as_bytes());
        let numbering = format!("{:.8}-{}", place.to_string(), folder.validity);
        Ok((folder, numbering))
    }
}

fn mailbox_of(account: Account<'_>) -> Result<Mailbox, Halt> {
    let none =
        || super::problems::halt(super::problems::unusable("The credential no longer names a mailbox."));
    Credential::of(account)?.mailbox.ok_or_else(none)
}

/// Of every mail in the folder.
async fn fingerprints(folder: &mut Folder) -> Result<BTreeSet<String>, Halt> {
    let (mut all, mut listed, last) = (BTreeSet::new(), 0, folder.last_uid().await?);
    while listed < last {
        let (headings, reached) = next_headings(folder, listed, last).await?;
        all.extend(headings.into_iter().map(|it| it.fingerprint));
        listed = reached;
    }
    Ok(all)
}

/// A page of the mails after the UID `listed`, and the UID that it reaches. UIDs can have holes of any
/// width, so the range that is asked for doubles until it holds a mail.
async fn next_headings(folder: &mut Folder, mut listed: u32, last: u32) -> Result<(Vec<Heading>, u32), Halt> {
    let (mut found, mut width) = (BTreeMap::new(), PAGE_SIZE);
    while found.is_empty() && listed < last {
        let uids = listed + 1..=listed.saturating_add(width).min(last);
        (listed, width) = (*uids.end(), width.saturating_mul(2));
        let keep_lowest = |heading: Heading| {
            found.insert(heading.uid, heading);
            if found.len() > PAGE_SIZE as usize
                && let Some((uid, _)) = found.pop_last()
            {
                listed = listed.min(uid - 1);
            }
        };
        folder.each_heading(uids, keep_lowest).await?;
    }
    Ok((found.into_values().collect(), listed))
}
