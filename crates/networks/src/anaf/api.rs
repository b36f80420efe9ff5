//! ANAF's calls. Each is metered, counted against its subject's daily limit, authorised, and repeated
//! once with a new token.

use std::time::Duration;

use bytes::Bytes;
use http::{
    Method, Request, StatusCode,
    header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE},
};
use jiff::Timestamp;
use kwit_core::{
    breaker::Access,
    connector::{Account, Grant, Halt, Meter, SubjectLimit},
    quota::Window,
    waits::after,
};

use super::{
    AnafSettings,
    archive::Archive,
    last_second_of,
    login::{self, Tokens},
    problems,
    replies::{self, Page, Said, Status},
    zone,
};
use crate::{
    Transport,
    offload::offload,
    transport::{Failure, QuotaCharge, Reply, is_html},
};

pub const ALL_CALLS: &[Window] = &[Window::per_minute(1000)];

const fn per_day(calls: u32) -> Window {
    Window { seconds: 86_400, calls }
}

/// The daily figures are ANAF's. The shorter windows are Kwit's own, and keep a bad few minutes
/// from using up the whole day.
const STATUSES: &[Window] = &[Window::per_hour(40), per_day(100)];
const DOWNLOADS: &[Window] =
    &[Window::per_minute(4), Window::per_hour(6), Window { seconds: 6 * 3600, calls: 8 }, per_day(10)];
const SIMPLE_LISTS: &[Window] = &[per_day(1500)];
const PAGED_LISTS: &[Window] = &[per_day(100_000)];

/// ANAF does not say when its day ends, so a limit that it reports is tried again at midnight or
/// after this long, whichever is first.
const LONGEST_CAP_PAUSE: Duration = Duration::from_secs(6 * 3600);

/// After a 204, which names no wait.
const NO_CONTENT_PAUSE: Duration = Duration::from_secs(600);

/// ANAF does not say whom it counts the minute by, so all sellers at an address share it.
pub fn meter(access: Access) -> Meter {
    Meter { published: ALL_CALLS, access: Some(access), ..Meter::new("", "all") }
}

pub struct Call {
    pub method: Method,
    pub path: &'static str,
    pub query: String,
    pub body: Bytes,
}

/// An answer that is ANAF's own.
pub enum AnafAnswer<T> {
    Said(Said<T>),
    BadRequest(String),
    Unauthorised,
    /// A 204. It is not in ANAF's contract, and other clients read it as a limit that is reached.
    NoContent,
}

#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub transport: &'a Transport,
    pub settings: &'a AnafSettings,
    pub account: Account<'a>,
}

impl Client<'_> {
    pub fn cif(&self) -> &str {
        self.account.seller.national()
    }

    pub async fn status(self, index: &str) -> Result<Said<Status>, Halt> {
        let limit = SubjectLimit { group: "status", subject: index.to_owned(), windows: STATUSES };
        self.get("stareMesaj", &[("id_incarcare", index)], limit, replies::status).await
    }

    pub async fn download_zip(self, id: &str) -> Result<Said<Bytes>, Halt> {
        let limit = SubjectLimit { group: "download", subject: id.to_owned(), windows: DOWNLOADS };
        self.get("descarcare", &[("id", id)], limit, replies::download).await
    }

    pub async fn download(self, id: &str) -> Result<Said<Archive>, Halt> {
        match self.download_zip(id).await? {
            Ok(zip) => offload(|| Archive::open(zip)).await?.map(Ok).ok_or_else(problems::unreadable_archive),
            Err(words) => Ok(Err(words)),
        }
    }

    /// The last day's messages, up to this moment. It fails beyond 500.
    pub async fn recent_messages(self, filter: &str) -> Result<Said<Page>, Halt> {
        let limit = SubjectLimit { group: "list", subject: self.cif().to_owned(), windows: SIMPLE_LISTS };
        self.get(
            "listaMesajeFactura",
            &[("zile", "1"), ("cif", self.cif()), ("filtru", filter)],
            limit,
            replies::page,
        )
        .await
    }

    pub async fn messages(self, filter: &str, span: [Timestamp; 2], page: u32) -> Result<Said<Page>, Halt> {
        let limit =
            SubjectLimit { group: "paged-list", subject: self.cif().to_owned(), windows: PAGED_LISTS };
        let ([start, end], page) = (span.map(|at| at.as_millisecond().to_string()), page.to_string());
        let query = [
            ("startTime", &*start),
            ("endTime", &end),
            ("cif", self.cif()),
            ("pagina", &page),
            ("filtru", filter),
        ];
        self.get("listaMesajePaginatieFactura", &query, limit, replies::page).await
    }

    /// Shows that the login may act for the seller, by the list that is most often empty.
    pub async fn check_rights(self) -> Result<(), Halt> {
        match self.recent_messages("R").await? {
            Ok(_) => Ok(()),
            Err(words) if words.starts_with(replies::LIST_TOO_LONG) => Ok(()),
            Err(words) => Err(problems::query_failed(words)),
        }
    }

    async fn get<T>(
        self,
        path: &'static str,
        query: &[(&str, &str)],
        limit: SubjectLimit,
        read: fn(&Bytes) -> Option<Said<T>>,
    ) -> Result<Said<T>, Halt> {
        let call = Call { method: Method::GET, path, query: form(query), body: Bytes::new() };
        let words = match self.repeatable(&call, Access::Read, &limit, read).await? {
            AnafAnswer::Said(Ok(value)) => return Ok(Ok(value)),
            AnafAnswer::Said(Err(words)) => words,
            AnafAnswer::BadRequest(words) => return Err(problems::query_failed(words)),
            AnafAnswer::Unauthorised => return Err(problems::token_refused()),
            AnafAnswer::NoContent => return Err(self.pause_after_no_content(&limit).await),
        };
        if words.starts_with(replies::CAP_REACHED) {
            let now = self.account.now();
            let midnight = last_second_of(zone().to_datetime(now).date()).unwrap_or(now);
            let until = after(midnight, Duration::from_secs(60)).min(after(now, LONGEST_CAP_PAUSE));
            tracing::warn!(group = limit.group, %until, "ANAF says that a daily cap is reached");
            self.account.quota.pause_subject(&limit, until).await?;
            return Err(Halt::Throttled(until));
        }
        if replies::denies_rights(&words) {
            return Err(Halt::Credential { problem: Box::new(problems::no_rights(words)), retest: true });
        }
        Ok(Err(words))
    }

    pub async fn pause_after_no_content(self, limit: &SubjectLimit) -> Halt {
        let until = after(self.account.now(), NO_CONTENT_PAUSE);
        self.account.quota.pause_subject(limit, until).await.err().unwrap_or(Halt::Throttled(until))
    }

    /// A call that files nothing. It is `Unauthorised` only if a new token was refused too.
    pub async fn repeatable<T>(
        self,
        call: &Call,
        access: Access,
        limit: &SubjectLimit,
        read: fn(&Bytes) -> Option<Said<T>>,
    ) -> Result<AnafAnswer<T>, Halt> {
        let grant = || self.account.quota.take_for_subject(meter(access), limit.clone());
        let tokens = login::tokens(self).await?;
        match self.send(call, &tokens, grant().await?, read).await? {
            AnafAnswer::Unauthorised => {
                let tokens = login::replace(self, &tokens).await?;
                Ok(self.send(call, &tokens, grant().await?, read).await?)
            }
            heard => Ok(heard),
        }
    }

    /// Makes the call once.
    pub async fn send<T>(
        self,
        call: &Call,
        tokens: &Tokens,
        grant: Grant,
        read: fn(&Bytes) -> Option<Said<T>>,
    ) -> Result<AnafAnswer<T>, Failure> {
        let mut request = Request::builder()
            .method(call.method.clone())
            .uri(format!("{}/{}?{}", self.settings.url, call.path, call.query))
            .header(AUTHORIZATION, format!("Bearer {}", tokens.access.expose()));
        if call.method == Method::POST {
            // An empty body would otherwise go with no length, and some front ends answer 411 to that.
            request = request.header(CONTENT_TYPE, "text/plain").header(CONTENT_LENGTH, call.body.len());
        }
        let request = build(request, call.body.clone()).map_err(Failure::Halted)?;
        let mut technical = None;
        let hear = |reply: &Reply| match reply.status() {
            StatusCode::OK => match read(reply.body())? {
                // It is a 500 in all but status, and the breaker should hear of it.
                Err(words) if words.starts_with(replies::TECHNICAL_ERROR) => {
                    technical = Some(words);
                    None
                }
                said => Some(AnafAnswer::Said(said)),
            },
            StatusCode::NO_CONTENT => Some(AnafAnswer::NoContent),
            StatusCode::BAD_REQUEST => Some(AnafAnswer::BadRequest(replies::message(reply.body()))),
            StatusCode::FORBIDDEN if is_html(reply) => None,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Some(AnafAnswer::Unauthorised),
            _ => None,
        };
        let heard = self
            .transport
            .call(call.path, self.account.quota, QuotaCharge::Granted(grant), request, hear)
            .await;
        heard.map_err(|failure| {
            technical.map_or(failure, |words| Failure::Unclear(Box::new(problems::technical_error(words))))
        })
    }
}

pub fn form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

pub fn build(request: http::request::Builder, body: Bytes) -> Result<Request<Bytes>, Halt> {
    request.body(body).map_err(|_| {
        problems::unreadable_credential("A token holds a character that cannot be sent.".to_owned())
    })
}
