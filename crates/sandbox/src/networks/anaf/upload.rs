//! Taking a document in. Its verdict is settled at once, and shows when its time has come.

use aws_lc_rs::digest;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::document::{self, Facts};
use super::handler::{Handler, number};
use super::oauth::Login;
use super::reply::{self, AnafRefusal, HandlerResult, bucharest, refuse};
use super::{AnafEffect, AnafOutcome, AnafUpload, limiter};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

const MAX_BYTES: usize = 10 * 1024 * 1024;

/// Upload indexes and download ids look alike, as they do at ANAF, and neither works in the other's place.
const FIRST_INDEX: i64 = 5_000_000_000;
const FIRST_DOWNLOAD_ID: i64 = 3_000_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub id: i64,
    pub upload: AnafUpload,
}

impl Record {
    pub fn by_index(tx: &Tx, index: i64) -> Result<Option<Self>> {
        tx.get("anaf_uploads", index.saturating_sub(FIRST_INDEX))
    }

    pub fn by_download_id(tx: &Tx, id: i64) -> Result<Option<Self>> {
        tx.get("anaf_uploads", id.saturating_sub(FIRST_DOWNLOAD_ID))
    }

    pub fn download_id(&self) -> i64 {
        FIRST_DOWNLOAD_ID + self.id
    }
}

pub(super) fn receive(handler: &mut Handler, login: &Login) -> HandlerResult {
    let request = handler.request;
    let [standard, cif] =
        handler.required(["standard", "cif"], "Parametrii standard si cif sunt obligatorii")?;
    if request.body.is_empty() {
        return Err(AnafRefusal::BadRequest("Trebuie sa aveti atasat in request un fisier de tip xml"));
    }
    if !["UBL", "CN", "CII", "RASP"].contains(&standard.as_str()) {
        return refuse("Valorile acceptate pentru parametrul standard sunt UBL, CN, CII sau RASP");
    }
    if number(&cif).is_none() {
        return refuse(format!("CIF introdus= {cif} nu este un numar"));
    }
    let flag = |name, called| match request.parameter(name).as_deref() {
        None => Ok(false),
        Some("DA") => Ok(true),
        Some(_) => refuse(format!("Daca parametrul {called} trebuie completat, valoarea acceptata este DA")),
    };
    let (foreign, self_billed) = (flag("extern", "extern")?, flag("autofactura", "autofacturare")?);
    if flag("executare", "executare")? {
        return refuse(format!(
            "CIF introdus= {cif} nu este inregistrat in Registrul RO e-Factura executari silite"
        ));
    }
    if request.body.len() > MAX_BYTES {
        return refuse("Marime fisier transmis mai mare de 10 MB.");
    }
    if !handler.has_right(login, &cif) {
        return refuse(format!("Nu aveti drept in SPV pentru CIF={cif}"));
    }
    let facts = document::read(&request.body).and_then(|facts| {
        match facts.standard == standard && !handler.faults.fires(&AnafEffect::SchemaError) {
            true => Ok(facts),
            false => Err(format!("cvc-elt.1.a: The document does not follow the schema of {standard}.")),
        }
    });
    let facts = facts.or_else(|reason| {
        refuse(format!("Fisierul transmis nu este valid. org.xml.sax.SAXParseException; {reason}"))
    })?;
    if standard == "RASP" {
        let text = format!("S-au incarcat deja 1000 de mesaje de tip RASP pentru cui={cif} in cursul zilei");
        limiter::count_daily(handler, &format!("rasp {cif}"), 1000, &text)?;
    }

    let processing = handler.faults.fire(|effect| match effect {
        Effect::SlowProcessing { duration } => Some(*duration),
        _ => None,
    });
    let mut upload = AnafUpload {
        index: 0,
        hash: String::new(),
        number: facts.number.clone(),
        cif: facts.seller.cif.clone().unwrap_or(cif),
        buyer_cif: facts.buyer.cif.clone(),
        standard,
        consumer: request.path.ends_with("b2c"),
        foreign,
        self_billed,
        taken_at: handler.now.timestamp(),
        final_at: (handler.now + processing.unwrap_or_default()).timestamp(),
        outcome: AnafOutcome::Filed,
        planted: false,
    };
    let claim = format!("{} {} {}", upload.cif, facts.issue_date, facts.number);
    upload.outcome = judge(handler, login, &upload, &facts, &claim)?;
    let index = store(handler.tx, upload, &claim, &request.body)?;
    Ok(reply::upload(handler.reported_time(handler.now), Ok(index)))
}

pub(super) fn supply(tx: &Tx, at: Moment, body: &[u8]) -> Result<()> {
    let facts = document::read(body).map_err(crate::Error::Script)?;
    let (cif, at) = (facts.seller.cif.unwrap_or_default(), at.timestamp());
    let claim = format!("{cif} {} {}", facts.issue_date, facts.number);
    let upload = AnafUpload {
        index: 0,
        hash: String::new(),
        number: facts.number,
        cif,
        buyer_cif: facts.buyer.cif,
        standard: facts.standard.to_owned(),
        consumer: false,
        foreign: false,
        self_billed: false,
        taken_at: at,
        final_at: at,
        outcome: AnafOutcome::Filed,
        planted: true,
    };
    store(tx, upload, &claim, body).map(drop)
}

/// The wording of the reasons is the sandbox's own; ANAF publishes none.
fn judge(
    handler: &mut Handler,
    login: &Login,
    upload: &AnafUpload,
    facts: &Facts,
    claim: &str,
) -> Result<AnafOutcome> {
    let scripted = handler.faults.fire(|effect| match effect {
        AnafEffect::Invalid { reason } => Some(AnafOutcome::Invalid { reason: reason.clone() }),
        AnafEffect::NotTakenIn => Some(AnafOutcome::NotTakenIn),
        _ => None,
    });
    let invalid = |reason: &str| Ok(AnafOutcome::Invalid { reason: reason.to_owned() });
    if let Some(outcome) = scripted {
        return Ok(outcome);
    } else if upload.standard == "RASP" {
        return Ok(AnafOutcome::Filed);
    } else if !upload.self_billed && !login.covers(&upload.cif) {
        return invalid("Nu aveti drept in SPV pentru CIF-ul vanzatorului");
    } else if facts.buyer.is_foreign != upload.foreign {
        return invalid("Parametrul extern nu corespunde cumparatorului");
    } else if facts.buyer.is_consumer != upload.consumer {
        return invalid("Facturile pentru consumatori, si numai ele, se transmit prin uploadb2c");
    }

    let planted = handler.faults.fire(|effect| match effect {
        Effect::AlreadyFiled { same_bytes } => Some(*same_bytes),
        _ => None,
    });
    if let Some(same_bytes) = planted.filter(|_| matches!(original_index(handler.tx, claim), Ok(None))) {
        let body = if same_bytes {
            handler.request.body.to_vec()
        } else {
            with_other_content(&handler.request.body)
        };
        store(handler.tx, AnafUpload { planted: true, ..upload.clone() }, claim, &body)?;
    }
    Ok(match original_index(handler.tx, claim)? {
        Some(original) if !handler.faults.fires(&AnafEffect::DuplicateMissed) => {
            AnafOutcome::Duplicate { original }
        }
        _ => AnafOutcome::Filed,
    })
}

fn original_index(tx: &Tx, claim: &str) -> Result<Option<i64>> {
    let id = tx.value::<i64>("SELECT id FROM anaf_uploads WHERE claim = ? ORDER BY id LIMIT 1", [claim])?;
    Ok(id.map(|id| FIRST_INDEX + id))
}

fn with_other_content(body: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(body);
    let end = roxmltree::Document::parse(&text).map_or(0, |document| document.root_element().range().end);
    let (start, rest) = text.split_at(text[..end].rfind("</").unwrap_or(end));
    format!("{start}<Altceva>1</Altceva>{rest}").into_bytes()
}

fn store(tx: &Tx, upload: AnafUpload, claim: &str, body: &[u8]) -> Result<i64> {
    let id = tx.next_id("anaf_uploads")?;
    let hash = STANDARD.encode(digest::digest(&digest::SHA256, body));
    let record = Record { id, upload: AnafUpload { index: FIRST_INDEX + id, hash, ..upload } };
    let AnafUpload { cif, buyer_cif, final_at, outcome, .. } = &record.upload;
    let claim = (*outcome == AnafOutcome::Filed).then_some(claim);
    tx.execute(
        "INSERT INTO anaf_uploads VALUES (?, ?, ?, ?, ?, ?)",
        (id, cif, buyer_cif, Moment::from(*final_at), claim, serde_json::to_string(&record)?),
    )?;
    tx.execute("INSERT INTO anaf_bodies VALUES (?, ?)", (id, body))?;
    Ok(record.upload.index)
}

/// The reason that a `nok` gives.
pub(super) fn reason(tx: &Tx, outcome: &AnafOutcome) -> Result<Option<String>> {
    Ok(match outcome {
        AnafOutcome::Invalid { reason } => Some(reason.clone()),
        AnafOutcome::Duplicate { original } => Record::by_index(tx, *original)?.map(|first| {
            let date = bucharest(first.upload.taken_at.into()).date();
            format!("Factura a mai fost transmisa anterior cu index={original} si data incarcare={date}")
        }),
        AnafOutcome::Filed | AnafOutcome::NotTakenIn => None,
    })
}
