//! Uploading an invoice or a status. Its `trackingId` is its id, the same on every attempt.

use bytes::Bytes;
use kwit_core::{
    InvoiceId, Problem,
    connector::{Halt, Member, Outcome, Permit, Prepared, Shipment, ShipmentReport},
};
use kwit_documents::{Routing, Syntax, routing};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    client::{Call, Client, PlatformError, UPLOAD},
    flows::Kind,
    namesakes::{self, NamesakeSearch},
    problems,
};
use crate::{
    offload::offload,
    saved::{Unreadable, decode_or_new, encode},
    transport::{Failure, Reply, SHUT_OUT, halted_outcome},
};

const STATUS_SYNTAX: &str = "CDAR";

/// What is known of one attempt.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// Different for each attempt, which tells their flows apart.
    pub name: String,
    syntax: String,
    profile: Option<String>,
    /// An earlier attempt may have made a flow.
    pub again: bool,
    /// From the answer to the upload. If it is known before, an earlier attempt got through and nothing is sent.
    pub flow_id: Option<String>,
    /// The upload itself was turned down as a duplicate.
    pub duplicate: bool,
    /// The upload was refused, but an earlier one may have arrived.
    pub refusal: Option<Problem>,
    pub hunt: Option<NamesakeSearch>,
}

impl Progress {
    pub fn of_status(name: String, again: bool, flow_id: Option<String>) -> Self {
        Self { name, syntax: STATUS_SYNTAX.to_owned(), again, flow_id, ..Self::default() }
    }

    pub fn kind(&self) -> Kind {
        if self.syntax == STATUS_SYNTAX { Kind::Responses } else { Kind::Invoices }
    }
}

pub async fn prepare(client: &mut Client<'_>, member: &Member) -> Result<Prepared, Halt> {
    client.get_ready().await?;
    let Routing { syntax, customization_id, number, .. } = routing_of(client, member.id).await?;
    let (syntax, extension) = match syntax {
        Syntax::UblInvoice | Syntax::UblCreditNote => ("UBL", "xml"),
        Syntax::Cii => ("CII", "xml"),
        Syntax::FacturX => ("Factur-X", "pdf"),
    };
    let progress = Progress {
        name: namesakes::file_name(&number, extension, client.account.random),
        syntax: syntax.to_owned(),
        profile: profile(&customization_id).map(str::to_owned),
        again: member.last_session().is_some(),
        ..Progress::default()
    };
    let meter = UPLOAD.meter(client.account.seller);
    Ok(Prepared { session: Some(member.id.to_string()), progress: encode(&progress), meter })
}

pub async fn dispatch(
    client: &mut Client<'_>,
    shipment: &Shipment,
    member: &Member,
    permit: Permit,
) -> ShipmentReport {
    #[derive(Deserialize)]
    struct Taken {
        #[serde(rename = "flowId")]
        flow_id: String,
    }
    let read = |reply: &Reply| serde_json::from_slice::<Taken>(reply.body()).ok();

    let Ok(mut progress) = decode_or_new::<Progress>(&shipment.progress) else {
        return Unreadable.report(shipment);
    };
    if progress.flow_id.is_some() {
        let outcomes = vec![(member.id, Outcome::Pending { reference: progress.flow_id })];
        return ShipmentReport { outcomes, ..ShipmentReport::default() };
    }
    let answer = match document(client, member.id).await {
        Ok(file) => client.commit(permit, &upload(member, &progress, &file), read).await,
        Err(halt) => Err(Failure::Halted(halt)),
    };
    let outcome = match answer {
        Ok(Ok(Taken { flow_id })) => {
            progress.flow_id = Some(flow_id.clone());
            Outcome::Pending { reference: Some(flow_id) }
        }
        Ok(Err(refusal)) => refused(refusal, member, &mut progress),
        Err(Failure::Halted(halt)) => halted_outcome(halt),
        Err(Failure::Unreachable(problem)) => Outcome::NotSent(*problem),
        // A 403 has filed nothing, whether the platform or its gateway gave it.
        Err(Failure::Unclear(problem)) if problem.code == SHUT_OUT => Outcome::NotSent(*problem),
        Err(Failure::Unclear(problem)) => Outcome::Unknown(*problem),
    };
    ShipmentReport { outcomes: vec![(member.id, outcome)], progress: Some(encode(&progress)), again_at: None }
}

fn refused(refusal: PlatformError, member: &Member, progress: &mut Progress) -> Outcome {
    match refusal.status {
        _ if refusal.is_duplicate() => {
            progress.duplicate = true;
            Outcome::Unknown(refusal.behind(problems::seeking_first()))
        }
        401 => Outcome::NotSent(refusal.behind(problems::token_refused())),
        403 => Outcome::Refused(refusal.behind(problems::no_access())),
        // It may be a duplicate in words that Kwit does not know, even if a person has said "not filed".
        400 | 413 | 422 if member.maybe_filed || progress.again => {
            let problem = refusal.behind(problems::copy_refused());
            progress.refusal = Some(problem.clone());
            Outcome::Unknown(problem)
        }
        400 | 413 | 422 => Outcome::Rejected(refusal.behind(problems::rejected())),
        _ => Outcome::Unknown(refusal.behind(problems::not_found_yet())),
    }
}

fn upload(member: &Member, progress: &Progress, file: &[u8]) -> Call {
    let Progress { name, syntax, profile, .. } = progress;
    // `processingRule` is left to the platform, which knows the buyer from the directory.
    let mut info =
        json!({"name": name, "flowSyntax": syntax, "trackingId": member.id, "sha256": member.sha256});
    if let Some(profile) = profile {
        info["flowProfile"] = json!(profile);
    }
    let media_type = if syntax == "Factur-X" { "application/pdf" } else { "application/xml" };
    // No file contains its own hash.
    let boundary = member.sha256;
    let head = format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"flowInfo\"\r\nContent-Type: application/json\r\n\r\n\
         {info}\r\n\
         --{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\
         Content-Type: {media_type}\r\n\r\n"
    );
    let body = [head.as_bytes(), file, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    let media_type = format!("multipart/form-data; boundary={boundary}");
    Call { route: &UPLOAD, path: "/flows".to_owned(), body: Some((media_type, body.into())) }
}

/// From the specification identifier, BT-24. The field is optional, so a doubtful one is left out.
fn profile(specification: &str) -> Option<&'static str> {
    match specification.rsplit(':').next() {
        _ if specification == "urn:cen.eu:en16931:2017" => Some("CIUS"),
        Some("extended-ctc-fr") => Some("Extended-CTC-FR"),
        Some("basic") => Some("Basic"),
        _ => None,
    }
}

async fn document(client: &Client<'_>, id: InvoiceId) -> Result<Bytes, Halt> {
    client.account.documents.load(&[id]).await?.pop().ok_or(Halt::Interrupted)
}

pub async fn routing_of(client: &Client<'_>, id: InvoiceId) -> Result<Routing, Halt> {
    let file = document(client, id).await?;
    offload(move || routing(&file)).await?.map_err(|_| problems::unreadable("the stored invoice"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_that_the_platform_has_no_word_for_is_left_out() {
        for (specification, expected) in [
            ("urn:cen.eu:en16931:2017#compliant#urn:factur-x.eu:1p0:basic", Some("Basic")),
            (
                "urn:cen.eu:en16931:2017#conformant#urn.cpro.gouv.fr:1p0:extended-ctc-fr",
                Some("Extended-CTC-FR"),
            ),
            ("urn:cen.eu:en16931:2017#conformant#urn:factur-x.eu:1p0:extended", None),
            ("urn:factur-x.eu:1p0:basicwl", None),
        ] {
            assert_eq!(profile(specification), expected, "{specification}");
        }
    }
}
