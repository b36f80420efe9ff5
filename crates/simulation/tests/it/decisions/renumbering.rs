//! A correction whose original's number is taken back, wherever the correction is at the time.

use super::*;

struct Sale {
    scene: Scene,
    original: InvoiceId,
    number: String,
    correction: InvoiceId,
}

impl Sale {
    /// An original that is filed on a person's word, and its correction after a minute of meeting `faults`.
    async fn corrected(faults: impl IntoIterator<Item = Fault>) -> Self {
        let mut scene = Scene::stopped().await;
        let (original, number) =
            (scene.submit("FV/1").await, scene.filed_by_hand(scene.other_file("FV/1")).await);
        scene.resolve_filed(original, &number).await.unwrap();
        faults.into_iter().for_each(|fault| scene.script(fault.for_invoice("K/FV/1")));
        let correction = scene.cancellation("FV/1", IntakeOptions::default()).await.id;
        scene.start();
        sleep(MINUTE).await;
        Self { scene, original, number, correction }
    }

    async fn take_back(&self) {
        self.scene.invoices().reopen(self.original, decision()).await.unwrap();
    }

    async fn correction_after(&self, wait: Duration) -> Invoice {
        self.scene.after(wait, self.correction).await
    }
}

fn slow() -> Fault {
    Fault::new(Effect::SlowProcessing { duration: SignedDuration::from_hours(1) }).once()
}

fn failing() -> Fault {
    Fault::new(KsefEffect::InvoiceStatus { code: 550 })
}

#[tokio::test(start_paused = true)]
async fn one_that_is_accepted_afterwards_is_on_the_care_list_until_the_number_comes_back() {
    let sale = Sale::corrected([slow()]).await;
    sale.take_back().await;
    assert_eq!(code(&sale.correction_after(HOUR * 2).await), (State::Accepted, "original-renumbered"));
    assert!(sale.scene.care_codes().await.contains(&"original-renumbered".to_owned()));

    sale.scene.resolve_filed(sale.original, &sale.number).await.unwrap();
    let correction = sale.correction_after(MINUTE).await;
    assert_eq!(code(&correction), (State::Accepted, ""));
    assert!(!warnings(&correction).contains(&"original-renumbered"));
    assert_eq!(sale.scene.care_codes().await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn one_whose_attempt_fails_afterwards_goes_again_only_when_the_number_comes_back() {
    let sale = Sale::corrected([slow(), failing().once()]).await;
    sale.take_back().await;
    assert_eq!(code(&sale.correction_after(HOUR * 3).await), (State::Blocked, "original-renumbered"));
    sale.scene.resolve_filed(sale.original, &sale.number).await.unwrap();
    assert_eq!(code(&sale.correction_after(MINUTE).await), (State::Accepted, ""));
}

#[tokio::test(start_paused = true)]
async fn no_decision_sends_a_dead_letter_that_quotes_it() {
    let sale = Sale::corrected([failing()]).await;
    assert_eq!(sale.correction_after(HOUR * 6).await.state, State::DeadLetter);
    sale.scene.mend();
    sale.take_back().await;
    let (invoices, id, sent) = (sale.scene.invoices(), sale.correction, sale.scene.copies().len());
    refusal(invoices.retry(id, decision()).await, "not-retryable");
    sale.scene.resolve_elsewhere(id).await;
    invoices.reopen(id, decision()).await.unwrap();
    refusal(invoices.retry(id, decision()).await, "not-retryable");
    invoices.resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    assert_eq!(code(&sale.correction_after(HOUR).await), (State::Blocked, "original-renumbered"));
    assert_eq!(sale.scene.copies().len(), sent);
}

#[tokio::test(start_paused = true)]
async fn a_settlement_that_quotes_it_is_stopped_too() {
    let mut scene = Scene::stopped().await;
    let (advance, number) = (scene.submit("Z/1").await, scene.filed_by_hand(scene.other_file("Z/1")).await);
    scene.resolve_filed(advance, &number).await.unwrap();
    let deducts = format!(
        "ROZ</RodzajFaktury><FakturaZaliczkowa><NrKSeFFaZaliczkowej>{number}</NrKSeFFaZaliczkowej></FakturaZaliczkowa>"
    );
    let xml = String::from_utf8(scene.xml("R/1")).unwrap().replace("VAT</RodzajFaktury>", &deducts);
    let settlement = scene.world.hand_in(xml.into(), IntakeOptions::default()).await.unwrap().invoice.id;

    scene.invoices().reopen(advance, decision()).await.unwrap();
    assert_eq!(code(&scene.after(MINUTE, settlement).await), (State::Blocked, "original-renumbered"));
    scene.resolve_filed(advance, &number).await.unwrap();
    scene.start();
    assert_eq!(code(&scene.after(MINUTE, settlement).await), (State::Accepted, ""));
}
