//! The mail that a buyer gets.

use bytes::Bytes;
use kwit_core::{
    Amount, CopyState, EmailAddress, Environment, Invoice, InvoiceCopy, Language, Proof,
    mail::{Mail, MailAttachment},
};
use kwit_documents::{Addressee, Relation, is_pdf};
use kwit_pdf::Wording;
use rust_decimal::Decimal;

use crate::{Engine, Result, tenants::Sender};

/// A text in Polish, English, German, French and Romanian.
type Text = [&'static str; 5];

const INVOICE: Text = ["Faktura", "Invoice", "Rechnung", "Facture", "Factura"];
const CORRECTION: Text = [
    "Faktura korygująca",
    "Correcting invoice",
    "Rechnungskorrektur",
    "Facture rectificative",
    "Factura de corecție",
];
const GREETING: Text = ["Dzień dobry,", "Hello,", "Guten Tag,", "Bonjour,", "Bună ziua,"];
const INVOICE_ATTACHED: Text = [
    "w załączniku przesyłamy fakturę {}.",
    "Please find invoice {} attached.",
    "im Anhang erhalten Sie die Rechnung {}.",
    "Veuillez trouver ci-joint la facture {}.",
    "Vă trimitem atașată factura {}.",
];
const CORRECTION_ATTACHED: Text = [
    "w załączniku przesyłamy fakturę korygującą {}.",
    "Please find correcting invoice {} attached.",
    "im Anhang erhalten Sie die Rechnungskorrektur {}.",
    "Veuillez trouver ci-joint la facture rectificative {}.",
    "Vă trimitem atașată factura de corecție {}.",
];
const CORRECTS: Text = [
    "Dotyczy faktury: {}",
    "Corrects: {}",
    "Zur Rechnung: {}",
    "Facture rectifiée\u{a0}: {}",
    "Factura corectată: {}",
];
const ISSUED: Text = [
    "Data wystawienia: {}",
    "Issue date: {}",
    "Rechnungsdatum: {}",
    "Date d’émission\u{a0}: {}",
    "Data emiterii: {}",
];
const TOTAL: Text = ["Kwota: {}", "Amount: {}", "Betrag: {}", "Montant\u{a0}: {}", "Suma: {}"];
const LEFT_TO_PAY: Text = [
    "Pozostało do zapłaty: {}",
    "Left to pay: {}",
    "Noch zu zahlen: {}",
    "Reste à payer\u{a0}: {}",
    "Rest de plată: {}",
];
const DUE: Text = [
    "Termin płatności: {}",
    "Due date: {}",
    "Fällig am: {}",
    "Date d’échéance\u{a0}: {}",
    "Data scadenței: {}",
];
const NUMBER: Text = ["Numer {}:", "{} number:", "{}-Nummer:", "Numéro {}\u{a0}:", "Număr {}:"];
const VERIFY: Text = [
    "Fakturę można sprawdzić w {} pod tym adresem albo skanując kod QR:",
    "You can check the invoice in {}, the tax office’s system, with this link or its QR code:",
    "Sie können die Rechnung im System der Steuerverwaltung ({}) über diesen Link oder den QR-Code prüfen:",
    "Vous pouvez vérifier la facture dans {}, le système de l’administration fiscale, avec ce lien ou son code QR\u{a0}:",
    "Puteți verifica factura în {}, sistemul administrației fiscale, cu acest link sau cu codul QR:",
];
const OFFLINE: Text = [
    "Fakturę wystawiono w trybie offline. Numer otrzyma po przesłaniu do {}; wtedy zacznie działać jej pierwszy kod QR.",
    "The invoice was issued offline. Its first QR code will work once it has reached {}, the tax office’s system.",
    "Die Rechnung wurde offline ausgestellt. Ihr erster QR-Code funktioniert, sobald sie im System der Steuerverwaltung ({}) eingegangen ist.",
    "La facture a été émise hors ligne. Son premier code QR fonctionnera dès qu’elle sera parvenue à {}, le système de l’administration fiscale.",
    "Factura a fost emisă offline. Primul ei cod QR va funcționa după ce ajunge în {}, sistemul administrației fiscale.",
];
const ALSO_DELIVERED: Text = [
    "To jest kopia. Tę samą fakturę otrzymują Państwo przez {}, prosimy więc nie księgować jej dwukrotnie.",
    "This is a copy. You also get the same invoice through {}, so please do not book it twice.",
    "Dies ist eine Kopie. Dieselbe Rechnung erhalten Sie auch über {}; bitte buchen Sie sie nicht doppelt.",
    "Ceci est une copie. Vous recevez aussi cette facture par {}\u{a0}; merci de ne pas la comptabiliser deux fois.",
    "Aceasta este o copie. Primiți aceeași factură și prin {}; vă rugăm să nu o înregistrați de două ori.",
];
const REPLACES: Text = [
    "Ten plik zastępuje wcześniejszy plik tej samej faktury, który mógł mieć inny numer. Prosimy nie księgować jej dwukrotnie.",
    "This replaces an earlier file of the same invoice, which may have had another number. Please do not book it twice.",
    "Diese Datei ersetzt eine frühere Datei derselben Rechnung, die eine andere Nummer haben kann. Bitte buchen Sie sie nicht doppelt.",
    "Ce fichier remplace un fichier antérieur de la même facture, qui pouvait porter un autre numéro. Merci de ne pas la comptabiliser deux fois.",
    "Acest fișier înlocuiește un fișier anterior al aceleiași facturi, care putea avea alt număr. Vă rugăm să nu o înregistrați de două ori.",
];
const TRIAL: Text = [
    "To jest wiadomość testowa. Faktura nie ma mocy prawnej.",
    "This is a test. The invoice has no legal effect.",
    "Dies ist ein Test. Die Rechnung hat keine Rechtswirkung.",
    "Ceci est un test. La facture n’a aucune valeur juridique.",
    "Acesta este un test. Factura nu are efecte juridice.",
];
const CLOSING: Text =
    ["Z poważaniem", "Kind regards", "Mit freundlichen Grüßen", "Cordialement,", "Cu stimă,"];

const CORRECTED_NAMED: usize = 10;

/// A copy that is about to be mailed.
pub(super) struct Copy<'a> {
    pub engine: &'a Engine,
    pub invoice: &'a Invoice,
    pub copy: &'a InvoiceCopy,
    pub addressee: Addressee,
}

impl Copy<'_> {
    pub fn mail(&self, sender: &Sender, to: EmailAddress, pdf: Vec<u8>, document: Bytes) -> Result<Mail> {
        let (it, other_way) = (self.invoice, self.other_way(is_pdf(&document))?);
        let title =
            format!("{} {}", self.say(if self.is_correction() { CORRECTION } else { INVOICE }), it.number);
        let file = |extension, media_type, bytes| MailAttachment {
            name: ascii(&title),
            extension,
            media_type,
            bytes,
        };
        let mut attachments = vec![file("pdf", "application/pdf", pdf.into())];
        // It helps a business that gets it in no other way, or not yet. Any other might book the invoice twice.
        if !self.addressee.is_consumer
            && !is_pdf(&document)
            && (other_way.is_none() || !it.may_be_copied() && self.addressee.can_fetch)
        {
            attachments.push(file("xml", "application/xml", document));
        }
        let seller = it.seller.name.as_deref().map(|name| format!(" – {name}")).unwrap_or_default();
        Ok(Mail {
            id: format!("<{}@{}>", self.copy.id, sender.from.domain()),
            date: self.engine.now(),
            from: sender.from.clone(),
            from_name: it.seller.name.clone(),
            reply_to: sender.reply_to.clone(),
            to,
            subject: format!("{}{title}{seller}", if self.is_trial() { "[TEST] " } else { "" }),
            text: self.text(other_way)?,
            attachments,
        })
    }

    fn text(&self, other_way: Option<&str>) -> Result<String> {
        let (it, network) = (self.invoice, self.engine.spec(self.invoice.channel)?.title);
        let (attached, link) = (
            if self.is_correction() { CORRECTION_ATTACHED } else { INVOICE_ATTACHED },
            it.live_codes().invoice,
        );
        let corrected: Vec<_> = it.corrects.iter().take(CORRECTED_NAMED).map(|it| &*it.number).collect();
        let total = it.amounts.as_ref().map_or(it.total, |amounts| amounts.gross);
        let due = it.amounts.as_ref().map(|amounts| amounts.due);
        let is_payable = due.is_some_and(|due| due.value() > Decimal::ZERO);
        let money =
            |amount: Amount| format!("{} {}", self.language().amount(&amount.to_string()), it.currency);
        let number = it.network_id.as_ref().filter(|_| link.is_some());
        let facts = [
            (self.is_correction() && corrected.len() == it.corrects.len())
                .then(|| self.fill(CORRECTS, &corrected.join(", "))),
            Some(self.fill(ISSUED, &it.issue_date.to_string())),
            Some(self.fill(TOTAL, &money(total))),
            due.filter(|due| *due != total).map(|due| self.fill(LEFT_TO_PAY, &money(due))),
            it.due_date.filter(|_| is_payable).map(|day| self.fill(DUE, &day.to_string())),
            number.map(|number| format!("{} {number}", self.fill(NUMBER, network))),
        ];
        let paragraphs = [
            self.is_trial().then(|| self.say(TRIAL).to_owned()),
            Some(self.say(GREETING).to_owned()),
            Some(self.fill(attached, &it.number)),
            Some(facts.into_iter().flatten().collect::<Vec<_>>().join("\n")),
            link.map(|link| match it.may_be_copied() {
                true => format!("{}\n{link}", self.fill(VERIFY, network)),
                false => self.fill(OFFLINE, network),
            }),
            it.replaces_sha256.map(|_| self.say(REPLACES).to_owned()),
            other_way.map(|network| self.fill(ALSO_DELIVERED, network)),
            it.seller.name.as_ref().map(|name| format!("{}\n{name}", self.say(CLOSING))),
        ];
        Ok(paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }

    /// The network that brings the buyer the invoice itself, if any does.
    fn other_way(&self, is_hybrid: bool) -> Result<Option<&'static str>> {
        if is_hybrid && self.invoice.proof == Some(Proof::MailRelay) {
            return Ok(Some("ZUGFeRD"));
        }
        let own = self.engine.spec(self.invoice.channel)?;
        if own.delivers_only_in.is_none_or(|home| self.addressee.taxpayer_of.as_deref() == Some(home)) {
            return Ok(Some(own.title));
        }
        // One that waits with a problem, as for its original's copy, may never go.
        let will_arrive = |it: &&InvoiceCopy| match it.state {
            CopyState::Sent | CopyState::Sending => true,
            CopyState::Waiting | CopyState::Queued => it.problem.is_none(),
            CopyState::Blocked | CopyState::Cancelled | CopyState::Resolved => false,
        };
        let second = self.invoice.copies.iter().filter(will_arrive).find_map(|it| it.channel);
        second.map(|channel| Ok(self.engine.spec(channel)?.title)).transpose()
    }

    fn is_correction(&self) -> bool {
        let it = self.invoice;
        matches!(Relation::of(&it.kind, it.total, &it.corrects, None), Relation::Corrects(_))
    }

    fn is_trial(&self) -> bool {
        self.engine.config.environment != Environment::Production
    }

    fn language(&self) -> Language {
        self.copy.lang.unwrap_or(Language::English)
    }

    fn say(&self, [polish, english, german, french, romanian]: Text) -> &'static str {
        match self.language() {
            Language::Polish => polish,
            Language::English => english,
            Language::German => german,
            Language::French => french,
            Language::Romanian => romanian,
        }
    }

    fn fill(&self, text: Text, value: &str) -> String {
        self.say(text).replacen("{}", value, 1)
    }
}

/// A file's name keeps only ASCII, and these are the other letters that the titles have.
fn ascii(title: &str) -> String {
    title.replace('ą', "a").replace('ț', "t")
}
