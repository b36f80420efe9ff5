//! The certificates that KSeF issues, for logging in and for the QR codes of offline invoices.

mod issue;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::crypto::{Binary, base64};
use super::handler::Handler;
use super::permissions::{Holder, HolderKind};
use super::refusal::{HandlerResult, KsefRefusal, invalid, refused};
use super::subject::Subject;
use super::{KsefEffect, ids};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire;

const LIFE: SignedDuration = SignedDuration::from_hours(730 * 24);
/// A serial number is this plus the row's id.
const FIRST_SERIAL: i64 = 0x0100_0000_0000_0000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Authentication,
    Offline,
}

/// A request, and its certificate once that is issued.
#[derive(Serialize, Deserialize)]
pub(super) struct Certificate {
    id: i64,
    reference: String,
    name: String,
    pub kind: Kind,
    pub holder: Holder,
    pub subject: Subject,
    requested: Moment,
    decided: Moment,
    code: u16,
    valid_from: Moment,
    valid_to: Moment,
    pub revoked: bool,
    #[serde(with = "hex")]
    der: Vec<u8>,
}

impl Certificate {
    /// `None` for a certificate of any other issuer.
    pub fn issued_as(tx: &Tx, serial: &[u8], der: &[u8]) -> Result<Option<Self>> {
        let Ok(serial) = serial.try_into().map(i64::from_be_bytes) else { return Ok(None) };
        let found: Option<Self> = tx.get("ksef_certificates", serial.wrapping_sub(FIRST_SERIAL))?;
        Ok(found.filter(|it| it.der == der))
    }

    fn serial(&self) -> String {
        format!("{:016X}", FIRST_SERIAL + self.id)
    }

    fn is_issued(&self, now: Moment) -> bool {
        self.code == 200 && self.decided <= now
    }

    fn status(&self, now: Moment) -> &'static str {
        match self.revoked {
            true => "Revoked",
            false if self.valid_to <= now => "Expired",
            false => "Active",
        }
    }

    fn save(&self, tx: &Tx) -> Result<()> {
        let row = (self.id, &self.holder.value, serde_json::to_string(self)?);
        tx.execute("INSERT OR REPLACE INTO ksef_certificates VALUES (?, ?, ?)", row).map(drop)
    }
}

/// The caller's requests, newest first.
fn requests(handler: &Handler) -> Result<Vec<Certificate>, KsefRefusal> {
    let sql = "SELECT record FROM ksef_certificates WHERE holder = ? ORDER BY id DESC";
    Ok(handler.tx.records(sql, [&handler.login()?.holder.value])?)
}

fn issued(handler: &Handler) -> Result<impl Iterator<Item = Certificate>, KsefRefusal> {
    Ok(requests(handler)?.into_iter().filter(|it| it.is_issued(handler.now)))
}

/// How many requests and how many certificates the caller may have, each with how many are left.
fn allowance(handler: &Handler) -> Result<[(usize, usize); 2], KsefRefusal> {
    let is_company = handler.login()?.holder.kind == HolderKind::Nip;
    let (most_requests, most_active) = if is_company { (300, 100) } else { (12, 6) };
    let made = requests(handler)?;
    let active = made.iter().filter(|it| it.code == 200 && it.status(handler.now) == "Active").count();
    Ok([(most_requests, made.len()), (most_active, active)]
        .map(|(most, used): (usize, _)| (most, most.saturating_sub(used))))
}

pub(super) fn limits(handler: &mut Handler) -> HandlerResult {
    let allowed = allowance(handler)?;
    let can_request = handler.login()?.subject.is_some() && allowed.iter().all(|&(_, left)| left > 0);
    let [enrollment, certificate] = allowed.map(|(limit, left)| json!({ "limit": limit, "remaining": left }));
    Ok(wire::json(
        200,
        json!({ "canRequest": can_request, "enrollment": enrollment, "certificate": certificate }),
    ))
}

pub(super) fn data(handler: &mut Handler) -> HandlerResult {
    Ok(wire::json(200, json!(handler.login()?.subject.as_ref().ok_or(refused(25001))?)))
}

pub(super) fn enroll(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        certificate_name: String,
        certificate_type: Kind,
        csr: Binary,
        valid_from: Option<Timestamp>,
    }

    let request: Request = handler.body()?;
    let name = request.certificate_name;
    if !(5..=100).contains(&name.chars().count())
        || !name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c))
    {
        return Err(invalid(
            "'certificateName' must be 5 to 100 letters, digits, spaces, hyphens or underscores.",
        ));
    }
    let login = handler.login()?.clone();
    let subject = login.subject.ok_or(refused(25002))?;
    let key = issue::read_request(&request.csr.0, &subject)?;
    match allowance(handler)? {
        [(_, 0), _] => return Err(refused(25006)),
        [_, (_, 0)] => return Err(refused(25007)),
        _ => {}
    }
    let code = handler.faults.fire(|effect| match effect {
        KsefEffect::EnrollmentStatus { code } => Some(*code),
        _ => None,
    });
    let delay = handler.faults.fire(|effect| match effect {
        KsefEffect::SlowEnrollment { duration } => Some(*duration),
        _ => None,
    });
    let (id, now) = (handler.tx.next_id("ksef_certificates")?, handler.now);
    let valid_from =
        now + request.valid_from.map_or_else(Default::default, |at| at.duration_since(now.timestamp()));
    let mut certificate = Certificate {
        id,
        reference: ids::reference(handler.tx, "EH", now, id),
        name,
        kind: request.certificate_type,
        holder: login.holder,
        subject,
        requested: now,
        decided: now + delay.unwrap_or_default(),
        code: code.unwrap_or(200),
        valid_from,
        valid_to: valid_from + LIFE,
        revoked: false,
        der: Vec::new(),
    };
    certificate.der = issue::sign(&certificate, &key)?;
    certificate.save(handler.tx)?;
    Ok(wire::json(
        202,
        json!({ "referenceNumber": certificate.reference, "timestamp": handler.reported_time(now) }),
    ))
}

pub(super) fn status(handler: &mut Handler) -> HandlerResult {
    let found = requests(handler)?.into_iter().find(|it| it.reference == handler.target.ids[0]);
    let it = found.ok_or(refused(25005))?;
    let code = if handler.now < it.decided { 100 } else { it.code };
    let description = match code {
        100 => "Wniosek czeka",
        200 => "Certyfikat wydano",
        _ => "Certyfikatu nie wydano",
    };
    Ok(wire::json(
        200,
        json!({
            "requestDate": handler.reported_time(it.requested),
            "status": { "code": code, "description": description },
            "certificateSerialNumber": (code == 200).then(|| it.serial()),
        }),
    ))
}

pub(super) fn retrieve(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        certificate_serial_numbers: Vec<String>,
    }

    let serials = handler.body::<Request>()?.certificate_serial_numbers;
    let rows = issued(handler)?.filter(|it| serials.contains(&it.serial())).map(|it| {
        json!({
            "certificate": base64(&it.der),
            "certificateName": it.name,
            "certificateSerialNumber": it.serial(),
            "certificateType": it.kind,
        })
    });
    Ok(wire::json(200, json!({ "certificates": rows.collect::<Vec<Value>>() })))
}

pub(super) fn query(handler: &mut Handler) -> HandlerResult {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Filter {
        certificate_serial_number: Option<String>,
        name: Option<String>,
        #[serde(rename = "type")]
        kind: Option<Kind>,
        status: Option<String>,
    }

    let (filter, size): (Filter, _) = (handler.body()?, handler.page_size(50)?);
    let skipped = size.saturating_mul(handler.parameter("pageOffset")?.unwrap_or(0));
    let fits = |it: &Certificate| {
        filter.certificate_serial_number.as_ref().is_none_or(|serial| *serial == it.serial())
            && filter.name.as_ref().is_none_or(|name| it.name.contains(name))
            && filter.kind.is_none_or(|kind| kind == it.kind)
            && filter.status.as_ref().is_none_or(|status| status == it.status(handler.now))
    };
    let mut rows = issued(handler)?.filter(fits).skip(skipped).map(|it| {
        json!({
            "certificateSerialNumber": it.serial(),
            "name": it.name,
            "type": it.kind,
            "commonName": it.subject.get("commonName"),
            "status": it.status(handler.now),
            "subjectIdentifier": it.holder,
            "validFrom": it.valid_from.timestamp(),
            "validTo": it.valid_to.timestamp(),
            "requestDate": handler.reported_time(it.requested),
        })
    });
    let page: Vec<Value> = rows.by_ref().take(size).collect();
    Ok(wire::json(200, json!({ "certificates": page, "hasMore": rows.next().is_some() })))
}

pub(super) fn revoke(handler: &mut Handler) -> HandlerResult {
    let found = issued(handler)?.find(|it| it.serial() == handler.target.ids[0]).ok_or(refused(25008))?;
    if found.status(handler.now) != "Active" {
        return Err(refused(25009));
    }
    Certificate { revoked: true, ..found }.save(handler.tx)?;
    Ok(wire::empty(204))
}
