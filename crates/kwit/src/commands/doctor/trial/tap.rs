//! The wire between the trial and KSeF. It notes what is answered, and loses or repeats a call when told to.

use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, header::CONTENT_TYPE};
use kwit_outbound::{HttpWire, Wire, WireError};
use serde_json::Value;

/// What happens to the next online send.
#[derive(Clone, Copy)]
pub enum Mishap {
    LoseReply,
    /// It is made only after its session has been closed.
    Delay,
}

/// A reply, without any of its text.
#[derive(Clone, Copy)]
pub struct Answer {
    pub status: StatusCode,
    pub code: Option<u64>,
    /// It is a web page, and so a firewall's or a proxy's.
    pub is_page: bool,
}

impl Answer {
    fn of(reply: &Response<Bytes>) -> Self {
        let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let places = ["/errors/0/code", "/exception/exceptionDetailList/0/exceptionCode"];
        Self {
            status: reply.status(),
            is_page: reply
                .headers()
                .get(CONTENT_TYPE)
                .is_some_and(|it| it.as_bytes().starts_with(b"text/html")),
            code: places.into_iter().find_map(|place| body.pointer(place)?.as_u64()),
        }
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}HTTP {}", if self.is_page { "a web page with " } else { "" }, self.status.as_u16())?;
        self.code.map_or(Ok(()), |code| write!(f, ", code {code}"))
    }
}

#[derive(Default)]
pub struct Notes {
    pub next_send: Option<Mishap>,
    delayed: Option<Request<Bytes>>,
    pub lost_reply: Option<Answer>,
    pub late_send: Option<Answer>,
    pub second_upload: Option<Answer>,
    pub second_close: Option<Answer>,
    /// Invoices that KSeF has called duplicates in a status.
    pub duplicates: u32,
    pub calls: u32,
    pub throttled: u32,
    /// Whether KSeF has warned that it will refuse signatures like Kwit's.
    pub signature_warning: bool,
    /// The last thing that went wrong.
    pub trouble: Option<String>,
}

pub struct Tap {
    http: HttpWire,
    notes: Mutex<Notes>,
}

impl Tap {
    pub fn new(http: HttpWire) -> Self {
        Self { http, notes: Mutex::default() }
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn call(&self, request: Request<Bytes>) -> Result<Response<Bytes>, WireError> {
        let reply = self.http.exchange(request).await;
        let reply = reply.inspect_err(|_| self.notes().trouble = Some("a call with no reply".to_owned()))?;
        let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let rows = body["invoices"].as_array().into_iter().flatten().chain([&body]);
        let mut notes = self.notes();
        notes.calls += 1;
        let (answer, warnings) = (Answer::of(&reply), reply.headers().get_all("x-system-warning"));
        notes.signature_warning |=
            warnings.iter().any(|it| it.to_str().is_ok_and(|it| it.contains("sig-001")));
        if answer.is_page || !answer.status.is_success() {
            notes.trouble = Some(answer.to_string());
        } else if let Some(code) = body["status"]["code"].as_u64().filter(|&code| code >= 400) {
            notes.trouble = Some(format!("KSeF's status {code}"));
        }
        notes.throttled += u32::from(reply.status() == StatusCode::TOO_MANY_REQUESTS);
        notes.duplicates += rows
            .map(|it| u32::from(it["invoiceHash"].is_string() && it["status"]["code"] == 440))
            .sum::<u32>();
        Ok(reply)
    }

    async fn answer(&self, request: Request<Bytes>) -> Option<Answer> {
        self.call(request).await.ok().as_ref().map(Answer::of)
    }
}

#[async_trait]
impl Wire for Tap {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, WireError> {
        let (path, lost) = (request.uri().path(), || WireError::Broken("the trial lost the call".to_owned()));
        let is_send = request.method() == Method::POST
            && path.contains("/sessions/online/")
            && path.ends_with("/invoices");
        let mishap = self.notes().next_send.take_if(|_| is_send);
        match mishap {
            Some(Mishap::LoseReply) => {
                let answer = self.answer(request).await;
                self.notes().lost_reply = answer;
                return Err(lost());
            }
            Some(Mishap::Delay) => {
                self.notes().delayed = Some(request);
                return Err(lost());
            }
            None => {}
        }

        let reply = self.call(request.clone()).await?;
        if !reply.status().is_success() {
            return Ok(reply);
        }
        let closed = path.strip_suffix("/close");
        let late = self
            .notes()
            .delayed
            .take_if(|it| closed.is_some() && it.uri().path().strip_suffix("/invoices") == closed);
        if let Some(late) = late {
            let answer = self.answer(late).await;
            self.notes().late_send = answer;
        } else if request.method() == Method::PUT {
            let answer = self.answer(request).await;
            self.notes().second_upload = answer;
        } else if closed.is_some_and(|session| session.contains("/sessions/batch/")) {
            let answer = self.answer(request).await;
            self.notes().second_close = answer;
        }
        Ok(reply)
    }
}
