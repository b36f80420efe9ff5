//! Tells a hybrid PDF, which has an invoice inside, from the plain PDFs that lie in the same folders.

use std::{
    fs::File,
    io::{self, Read, Seek},
};

use jiff::Timestamp;
use kwit_documents::{is_pdf, read_xml};
use memchr::memmem;

const CHUNK: u64 = 1 << 20;
/// The end of each chunk is searched again with the next, and in the last it holds the end mark.
const OVERLAP: usize = 1024;
/// A larger PDF is judged by its marks alone, so that it is never in memory whole.
const MAX_OPENED: u64 = 100_000_000;

const ATTACHMENT: [&str; 3] = ["/embeddedfile", "#2fxml", "/afrelationship"];
/// What the standards have a hybrid PDF call its invoice.
const INVOICE_FILES: [&str; 3] = ["factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml"];
/// Part of the namespace that every version of them puts in the PDF's metadata.
const INVOICE_METADATA: &str = "pdfa:crossindustrydocument:invoice";

pub enum Kind {
    Hybrid,
    /// There are signs of an invoice, but none can be taken out.
    Damaged,
    Plain,
    NotPdf,
}

#[derive(Default)]
struct Marks {
    has_attachment: bool,
    names_invoice_file: bool,
    has_invoice_metadata: bool,
    has_end: bool,
}

pub fn kind(mut file: &File) -> io::Result<Kind> {
    // PDF readers put up with a few bytes before the header.
    let head = start(file, OVERLAP as u64)?;
    if !has(&head, "%PDF-") {
        return Ok(Kind::NotPdf);
    }
    file.rewind()?;
    let marks = Marks::of(file)?;
    let promises_invoice = marks.has_invoice_metadata || marks.has_attachment && marks.names_invoice_file;
    if !marks.has_attachment && !promises_invoice {
        return Ok(Kind::Plain);
    }
    if file.metadata()?.len() > MAX_OPENED {
        return Ok(if promises_invoice { Kind::Hybrid } else { Kind::Plain });
    }
    let lacks_invoice =
        |bytes| read_xml(bytes, None, Timestamp::now()).findings.iter().any(|it| it.rule == "not-xml");
    Ok(if is_pdf(&head) && !lacks_invoice(start(file, MAX_OPENED)?) {
        Kind::Hybrid
    } else if promises_invoice || !marks.has_end {
        Kind::Damaged
    } else {
        Kind::Plain
    })
}

impl Marks {
    fn of(file: &File) -> io::Result<Self> {
        let (mut marks, mut window) = (Self::default(), Vec::new());
        while file.take(CHUNK).read_to_end(&mut window)? > 0 {
            window.make_ascii_lowercase();
            marks.has_attachment |= ATTACHMENT.iter().any(|mark| has(&window, mark));
            marks.names_invoice_file |= INVOICE_FILES.iter().any(|name| has(&window, name));
            marks.has_invoice_metadata |= has(&window, INVOICE_METADATA);
            window.drain(..window.len().saturating_sub(OVERLAP));
        }
        Ok(Self { has_end: has(&window, "%%eof"), ..marks })
    }
}

fn start(mut file: &File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

fn has(bytes: &[u8], mark: &str) -> bool {
    memmem::find(bytes, mark.as_bytes()).is_some()
}
