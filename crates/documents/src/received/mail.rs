//! Taking the invoices out of a mail.

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Finding, Sha256,
    connector::{Arrival, MediaType, Parcel, Particulars, Receipt},
};
use mailparse::{MailHeaderMap, ParsedMail, addrparse, parse_headers, parse_mail};

use super::{
    LONGEST_TEXT, MAX_BYTES, NOT_AN_E_INVOICE, arrival_by_hash,
    attachments::Attachment,
    form::Form,
    invoice_xml, tidy,
    zip::{self, MOST_FILES},
};

/// Of mails that are forwarded inside mails.
const DEEPEST: usize = 5;
/// Each line may be a header, which takes memory. Base64 of the largest mail has 400,000.
const MOST_LINES: usize = 600_000;
/// Each may begin a part.
const MOST_BOUNDARIES: usize = 2000;
/// A file with such a name may be an invoice, or hold one, even if Kwit cannot tell from its bytes.
const SUSPECT_NAMES: [&str; 11] =
    [".pdf", ".xml", ".zip", ".7z", ".rar", ".gz", ".p7m", ".pgp", ".gpg", ".msg", "winmail.dat"];

/// Each invoice in the mail, and each other file that may be one. `at` is when the mailbox got it.
///
/// A file beside an e-invoice is taken for its attachment. A mail that cannot be taken apart is kept whole.
pub fn open_mail(mail: Bytes, at: Timestamp, now: Timestamp) -> Parcel {
    let listed = Particulars { sent_from: sender(&mail), accepted_at: Some(at), ..Particulars::default() };
    let Some(judged) = files(&mail).and_then(judge) else {
        return Parcel { arrivals: vec![unopened(&mail, listed)], ..Parcel::default() };
    };
    let has_invoice = judged.iter().any(|(form, _)| form.is_invoice());
    let is_kept = |(form, file): &(Form, Attachment)| {
        let name = file.name.to_lowercase();
        let is_suspect = SUSPECT_NAMES.iter().any(|end| name.ends_with(end));
        match form {
            _ if form.is_invoice() => true,
            // A broken invoice must not pass for the attachment of a good one.
            Form::Broken(_) | Form::TooLarge => is_suspect,
            Form::PlainPdf(fault) => !has_invoice || fault.is_some(),
            Form::Empty => false,
            // It could not be opened, or lay inside another.
            Form::Zip if name.ends_with(".zip") => true,
            _ => is_suspect && !has_invoice,
        }
    };
    let kept = judged.into_iter().filter(is_kept);
    let read = |(_, file): (Form, Attachment)| {
        let mut arrival = arrival_by_hash(file.bytes, listed.clone(), now);
        // Its name is all that tells such a file from the next.
        for warning in arrival.particulars.warnings.iter_mut().filter(|it| it.rule == NOT_AN_E_INVOICE) {
            warning.message = format!("{}: {}", file.name, warning.message);
        }
        arrival
    };
    let mut arrivals: Vec<_> = kept.map(read).collect();
    drop_pdf_twins(&mut arrivals);
    let envelope =
        (!arrivals.is_empty()).then(|| Receipt { media_type: MediaType::Mail.to_string(), bytes: mail });
    Parcel { arrivals, envelope, status: None }
}

/// Each file with its form. `None` if the invoices in its PDFs unpack to more than a mail may hold.
fn judge(files: Vec<Attachment>) -> Option<Vec<(Form, Attachment)>> {
    let mut room = MAX_BYTES;
    let judge = |file: Attachment| {
        let xml = invoice_xml(&file.bytes);
        room = room.checked_sub(if *xml == *file.bytes { 0 } else { xml.len() })?;
        Some((Form::of(&file.bytes, &xml), file))
    };
    files.into_iter().map(judge).collect()
}

/// Many programs attach one invoice twice, as XML and as a hybrid PDF. The PDF is then the attachment,
/// unless it asks for another payment.
fn drop_pdf_twins(arrivals: &mut Vec<Arrival>) {
    let key = |Arrival { particulars: it, .. }: &Arrival| {
        (it.number.clone(), it.seller.tax_id.clone(), it.total, it.accounts.clone())
    };
    let is_xml = |it: &Arrival| it.particulars.media_type == MediaType::Xml;
    let as_xml: Vec<_> =
        arrivals.iter().filter(|it| is_xml(it) && it.particulars.number.is_some()).map(key).collect();
    arrivals.retain(|it| is_xml(it) || !as_xml.contains(&key(it)));
}

fn unopened(mail: &[u8], listed: Particulars) -> Arrival {
    let message = "this mail is damaged, or has too many parts to open; it is kept as it came";
    let particulars = Particulars {
        form: Some("mail".to_owned()),
        media_type: MediaType::Mail,
        warnings: vec![Finding::warning(NOT_AN_E_INVOICE, message)],
        ..listed
    };
    let sha256 = Sha256::of(mail);
    Arrival { network_id: super::id_by_hash(sha256), bytes: mail.to_vec(), sha256, particulars }
}

fn sender(mail: &[u8]) -> Option<String> {
    let (headers, _) = parse_headers(&mail[..mail.len().min(256_000)]).ok()?;
    let from = tidy(&headers.get_first_value("from")?, LONGEST_TEXT)?;
    tidy(&addrparse(&from).ok()?.extract_single_info()?.addr, LONGEST_TEXT)
}

/// The mail's files, also those in its ZIPs and forwarded mails. `None` if it is damaged or past a limit.
pub(super) fn files(mail: &[u8]) -> Option<Vec<Attachment>> {
    let mut found = Found { files: Vec::new(), room: MAX_BYTES };
    found.add_mail(mail, DEEPEST).map(|()| found.files)
}

struct Found {
    files: Vec<Attachment>,
    /// What ZIPs may still unpack to.
    room: usize,
}

impl Found {
    fn add_mail(&mut self, mail: &[u8], depth: usize) -> Option<()> {
        let is_too_long = memchr::memchr_iter(b'\n', mail).nth(MOST_LINES).is_some();
        if is_too_long || memchr::memmem::find_iter(mail, b"\n--").nth(MOST_BOUNDARIES).is_some() {
            return None;
        }
        let parsed = parse_mail(mail).ok()?;
        parsed.parts().filter(|part| part.subparts.is_empty()).try_for_each(|part| self.add_part(part, depth))
    }

    fn add_part(&mut self, part: &ParsedMail<'_>, depth: usize) -> Option<()> {
        let given = part.get_content_disposition().params.remove("filename");
        let name = given.or_else(|| part.ctype.params.get("name").cloned()).unwrap_or_default();
        let (kind, bytes) = (part.ctype.mimetype.as_str(), part.get_body_raw());
        let is_body = name.is_empty() && matches!(kind, "text/plain" | "text/html");
        // Parts that were announced and not found may hold anything.
        let bytes = match bytes {
            _ if kind.starts_with("multipart/") => return None,
            Err(_) if is_body => return Some(()),
            bytes => bytes.ok()?,
        };
        if kind == "message/rfc822" || name.to_lowercase().ends_with(".eml") {
            return self.add_mail(&bytes, depth.checked_sub(1)?);
        }
        let form = Form::of(&bytes, &bytes);
        let is_archive = matches!(form, Form::Zip)
            && (kind.contains("zip") || name.to_lowercase().ends_with(".zip") || name.is_empty());
        match is_archive.then(|| zip::unpack(&bytes, &mut self.room)).flatten() {
            Some(files) => self.files.extend(files),
            None if bytes.is_empty() || (is_body && !form.is_invoice()) => {}
            None => self.files.push(Attachment::new(&name, bytes)),
        }
        (self.files.len() <= MOST_FILES).then_some(())
    }
}
