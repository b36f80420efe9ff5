//! Decisions where nobody can be asked, and nobody detects a copy.

use kwit_core::FilingCheck;
use kwit_engine::{CareFilter, CareRetried, SeenInvoice};
use kwit_sandbox::SmtpRoute::SmtpDot;

use super::*;

/// A mail that the relay has taken, with its reply lost each time.
async fn in_doubt() -> (Scene, InvoiceDetail) {
    let scene = Scene::new(&["mail"], [Fault::new(LoseReply).on(SmtpDot)]).await;
    let detail = scene.after(10 * MINUTE, scene.to_mailbox("RE-1").await).await;
    assert_eq!((detail.invoice.state, scene.copies()), (State::Blocked, (0, 1)));
    (scene, detail)
}

#[tokio::test(start_paused = true)]
async fn a_page_left_open_does_not_send_a_third_mail() {
    let (scene, shown) = in_doubt().await;
    let page = SeenInvoice { id: shown.invoice.id, version: Some(shown.invoice.version) };
    let send_again =
        async || scene.world.engine.invoices(ALL).resolve(page, Resolution::NotFiled, decision()).await;
    send_again().await.unwrap();
    assert_eq!(scene.after(10 * MINUTE, page.id).await.invoice.state, State::Blocked);
    assert_eq!(send_again().await.unwrap_err().slug(), "changed-meanwhile");
    sleep(HOUR).await;
    assert_eq!(scene.copies(), (0, 2));
}

#[tokio::test(start_paused = true)]
async fn a_retry_does_not_claim_to_help() {
    let (scene, _) = in_doubt().await;
    let counts = scene.world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    assert_eq!(counts, CareRetried { retried: 0, skipped: 1 });
}

#[tokio::test(start_paused = true)]
async fn a_word_that_is_taken_back_leaves_the_doubt_as_it_was() {
    let (scene, InvoiceDetail { invoice, .. }) = in_doubt().await;
    let (invoices, id) = (scene.world.engine.invoices(ALL), invoice.id);
    let filed = |id: &str| Resolution::Filed { network_id: id.to_owned() };
    let prose = invoices.resolve(id, filed("the buyer has it"), decision()).await;
    assert_eq!(prose.unwrap_err().slug(), "wrong-network-id");
    for number in ["<1@seller.example>", "<2@seller.example>"] {
        let accepted = invoices.resolve(id, filed(number), decision()).await.unwrap();
        assert_eq!(
            (accepted.network_id.as_deref(), accepted.filing_check),
            (Some(number), Some(FilingCheck::Impossible))
        );
    }
    assert_eq!(invoices.reopen(id, decision()).await.unwrap().state, State::Blocked);
    assert_eq!(invoices.retry(id, decision()).await.unwrap_err().slug(), "not-retryable");
    assert!(!scene.can_cancel(id).await);
    scene.world.sandbox.clear_faults().unwrap();
    sleep(HOUR).await;
    assert_eq!(scene.copies(), (0, 1));
    assert_eq!(state_and_code(&scene.sent_again(id).await), ACCEPTED);
}

#[tokio::test(start_paused = true)]
async fn one_clients_doubt_does_not_hold_anothers_number() {
    let (scene, _) = in_doubt().await;
    scene.world.sandbox.clear_faults().unwrap();
    let client: kwit_core::ClientId = "second".parse().unwrap();
    scene.world.engine.clients(ALL).create(client.clone(), Default::default()).await.unwrap();
    let document = peppol::xrechnung(SELLER, "RE-1", scene.world.today());
    let options = IntakeOptions { client: Some(client), ..IntakeOptions::default() };
    let id = scene.world.hand_in(document.into(), options).await.unwrap().invoice.id;
    assert_eq!(state_and_code(&scene.after(MINUTE, id).await), ACCEPTED);
}
