//! The simulated networks. This is the only file outside their folders that names them.
//!
//! To add one, write its folder with the traits of [`crate::simulator`], and give it a `mod` line
//! and a registration here. Whatever its `mod.rs` makes `pub` is exported from the crate.

mod anaf;
mod fr_pa;
mod hand_off;
mod imap;
mod ksef;
mod nbp;
mod peppol;
mod smtp;
mod stripe;

crate::registry::register! {
    anaf::Anaf { routes: AnafRoute, effects: AnafEffect, ledger: anaf of AnafUpload }
    fr_pa::FrPa { routes: FrPaRoute, effects: FrPaEffect, ledger: fr_pa of FlowCopy }
    hand_off::HandOffs { routes: HandOffRoute, effects: HandOffEffect, ledger: hand_offs of HandOff }
    imap::Imap { routes: ImapRoute, effects: ImapEffect }
    ksef::Ksef { routes: KsefRoute, effects: KsefEffect, ledger: copies of DocumentCopy }
    nbp::Nbp { routes: NbpRoute }
    peppol::Peppol { routes: PeppolRoute, effects: PeppolEffect, ledger: peppol of PeppolMessage }
    smtp::Smtp { routes: SmtpRoute, effects: SmtpEffect, ledger: mails of Mail }
    stripe::Stripe { routes: StripeRoute }
}
