//! Ordering one certificate.
//!
//! A person may hold only six, so an order must not be placed twice. Its key and its name are saved before
//! the call, and an order whose reply is lost is looked for by that name.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Secret, Sha256,
    connector::{CertificatePurpose, Halt},
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::csr;
use crate::{
    ksef::{
        api::{
            Call, CallError, Client, code, json,
            replies::{Referenced, Status},
            routes,
        },
        crypto::base64,
        problems,
    },
    signer::{Signer, validity},
    transport::Failure,
};

/// How long an unanswered order is given to show in KSeF's count of requests.
const ARRIVES_WITHIN: Duration = Duration::from_secs(600);
/// How long one that may have been counted is given to become a certificate.
const ISSUED_WITHIN: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    purpose: CertificatePurpose,
    /// No other certificate has it.
    name: String,
    key: Secret<String>,
    placed: Option<Placed>,
    /// As PEM.
    certificate: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Placed {
    at: Timestamp,
    /// How many more requests the holder could make just before.
    requests_left: i64,
    /// `None` while the call is unanswered.
    reference: Option<String>,
}

#[derive(Deserialize)]
struct Limits {
    enrollment: Allowance,
    certificate: Allowance,
}

#[derive(Deserialize)]
struct Allowance {
    remaining: i64,
}

#[derive(Deserialize)]
struct Listed {
    certificates: Vec<Value>,
}

/// The certificate and its key, once it is issued and in force.
pub async fn obtain(
    client: &mut Client<'_>,
    purpose: CertificatePurpose,
) -> Result<(String, Secret<String>), Halt> {
    if !client.state.knows_holder {
        let data = subject(client).await?;
        let ids = json!([data["serialNumber"], data["organizationIdentifier"], data["uniqueIdentifier"]]);
        let holder = Some(Sha256::of(ids.to_string().as_bytes()));
        // What was ordered for one signer is not for the next.
        if client.state.holder != holder {
            client.state.orders.clear();
        }
        (client.state.holder, client.state.knows_holder) = (holder, true);
    }
    let known = client.state.orders.iter().find(|it| it.purpose == purpose).cloned();
    let mut order = known.map_or_else(|| Order::new(client, purpose), Ok)?;
    let certificate = match order.certificate.clone() {
        Some(certificate) => certificate,
        None => {
            let serial = order.serial(client).await?;
            let certificate = order.retrieve(client, &serial).await?;
            order.certificate = Some(certificate.clone());
            order.save(client).await?;
            certificate
        }
    };
    match validity(&certificate) {
        Some((at, _)) if at > client.now() => Err(Halt::WaitUntil(at)),
        _ => Ok((certificate, order.key)),
    }
}

impl Order {
    fn new(client: &Client<'_>, purpose: CertificatePurpose) -> Result<Self, Halt> {
        let mut nonce = [0; 6];
        client.account.random.fill(&mut nonce);
        let (day, nonce) = (client.now().strftime("%Y-%m-%d"), data_encoding::HEXLOWER.encode(&nonce));
        let key = csr::new_key().ok_or_else(|| problems::local_fault("no key could be made"))?;
        Ok(Self {
            purpose,
            name: format!("Kwit {purpose} {day} {nonce}"),
            key,
            placed: None,
            certificate: None,
        })
    }

    pub fn has_yielded(&self, certificate: &str) -> bool {
        self.certificate.as_ref().is_some_and(|own| certificate.contains(own.trim()))
    }

    async fn save(&self, client: &mut Client<'_>) -> Result<(), Halt> {
        client.state.orders.retain(|it| it.purpose != self.purpose);
        client.state.orders.push(self.clone());
        client.save().await
    }

    /// Places the order if need be, and halts until KSeF has issued it.
    async fn serial(&mut self, client: &mut Client<'_>) -> Result<String, Halt> {
        if self.placed.as_ref().is_none_or(|it| it.reference.is_none()) {
            if let Some(serial) = self.find(client).await? {
                return Ok(serial);
            }
            self.place(client).await?;
        }
        self.follow(client).await
    }

    async fn find(&self, client: &mut Client<'_>) -> Result<Option<String>, Halt> {
        let call = Call::to(&routes::FIND_CERTIFICATES, "/certificates/query?pageSize=50");
        let listed: Listed =
            client.call(&call.json(&json!({"name": self.name})), json).await.map_err(refusal)?;
        let own = listed.certificates.iter().find(|it| it["name"] == self.name && it["status"] == "Active");
        Ok(own.and_then(|it| it["certificateSerialNumber"].as_str()).map(str::to_owned))
    }

    async fn place(&mut self, client: &mut Client<'_>) -> Result<(), Halt> {
        let ask = Call::to(&routes::CERTIFICATE_LIMITS, "/certificates/limits");
        let Limits { enrollment, certificate } = client.call(&ask, json).await.map_err(refusal)?;
        if let Some(earlier) = &self.placed {
            // An order shows in the list only once it is issued, but it is counted at once.
            let patience =
                if enrollment.remaining < earlier.requests_left { ISSUED_WITHIN } else { ARRIVES_WITHIN };
            if between(earlier.at, client.now()) < patience {
                return Err(look_again(client, earlier.at));
            }
        }
        let data = subject(client).await?;
        if enrollment.remaining == 0 || certificate.remaining == 0 {
            return Err(problems::credential_refused(problems::no_certificates_left(), true));
        }
        let csr = csr::request(&self.key, &data)
            .ok_or_else(|| problems::local_fault("no request could be made"))?;
        let kind = if self.purpose == CertificatePurpose::Login { "Authentication" } else { "Offline" };
        let body = json!({"certificateName": self.name, "certificateType": kind, "csr": base64(csr)});

        let placed = Placed { at: client.now(), requests_left: enrollment.remaining, reference: None };
        self.placed = Some(placed.clone());
        self.save(client).await?;
        let call = Call::to(&routes::ENROLL, "/certificates/enrollments").json(&body);
        let answer = client.call(&call, json::<Referenced>).await;
        self.placed = match &answer {
            Ok(taken) => Some(Placed { reference: Some(taken.reference_number.clone()), ..placed }),
            Err(CallError::Failed(Failure::Unclear(_))) => return Err(look_again(client, placed.at)),
            Err(_) => None,
        };
        self.save(client).await?;
        answer.map(drop).map_err(refusal)
    }

    async fn follow(&mut self, client: &mut Client<'_>) -> Result<String, Halt> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Progress {
            status: Status,
            certificate_serial_number: Option<String>,
        }

        let Some(Placed { at, requests_left, reference: Some(reference) }) = self.placed.clone() else {
            return Err(Halt::Interrupted);
        };
        let call = Call::to(&routes::ENROLLMENT_STATUS, format!("/certificates/enrollments/{reference}"));
        let unanswered = Some(Placed { at, requests_left, reference: None });
        let (placed, halt) = match client.call(&call, json).await {
            Ok(Progress { certificate_serial_number: Some(serial), status }) if status.code == 200 => {
                return Ok(serial);
            }
            Ok(Progress { status, .. }) => match status.code {
                400 => (
                    None,
                    problems::credential_refused(
                        problems::quote(problems::enrollment_refused(), &status),
                        false,
                    ),
                ),
                // Every new order uses up one of the holder's requests, so these wait as if unanswered.
                500 | 550 => (
                    unanswered,
                    problems::unavailable(problems::quote(problems::enrollment_faltered(), &status)),
                ),
                _ => return Err(look_again(client, at)),
            },
            Err(error) if error.code() == Some(code::NO_ENROLLMENT) || error.is_status(410) => {
                (unanswered, look_again(client, at))
            }
            Err(error) => return Err(error.into()),
        };
        self.placed = placed;
        self.save(client).await?;
        Err(halt)
    }

    async fn retrieve(&self, client: &mut Client<'_>, serial: &str) -> Result<String, Halt> {
        let call = Call::to(&routes::RETRIEVE_CERTIFICATE, "/certificates/retrieve");
        let listed: Listed =
            client.call(&call.json(&json!({"certificateSerialNumbers": [serial]})), json).await?;
        let as_pem = |der| format!("-----BEGIN CERTIFICATE-----\n{der}\n-----END CERTIFICATE-----\n");
        let mut all = listed.certificates.iter().filter_map(|it| it["certificate"].as_str()).map(as_pem);
        all.find(|pem| Signer::from_pem(pem, self.key.expose(), None).is_ok())
            .ok_or_else(|| problems::unavailable(problems::senseless("it has no certificate for Kwit's key")))
    }
}

/// The attributes that KSeF wants in a certificate for this login.
async fn subject(client: &mut Client<'_>) -> Result<Value, Halt> {
    client
        .call(&Call::to(&routes::ENROLLMENT_DATA, "/certificates/enrollments/data"), json)
        .await
        .map_err(refusal)
}

/// The quota of these calls is small, and sending needs it too.
fn look_again(client: &Client<'_>, since: Timestamp) -> Halt {
    let wait = waits::poll(between(since, client.now()) * 4, client.account.random.fraction());
    Halt::WaitUntil(after(client.now(), wait.max(Duration::from_secs(1))))
}

fn refusal(error: CallError) -> Halt {
    let CallError::Refused(refusal) = &error else { return error.into() };
    let (problem, retest) = match refusal.code {
        None => return error.into(),
        Some(code::NO_ENROLLMENT_DATA | code::MAY_NOT_ENROLL) => (problems::needs_certificate_login(), false),
        Some(code::TOO_MANY_ENROLLMENTS | code::TOO_MANY_CERTIFICATES) => {
            (problems::no_certificates_left(), true)
        }
        Some(_) => (problems::enrollment_refused(), true),
    };
    problems::credential_refused(refusal.explain(problem), retest)
}
