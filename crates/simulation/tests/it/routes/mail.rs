use kwit_sandbox::{SmtpEffect::*, SmtpRoute, SmtpRoute::*};

use kwit_networks::PeppolSettings;

use super::*;

const BEFORE_THE_DOT: [SmtpRoute; 6] = [SmtpConnect, SmtpHello, SmtpAuth, SmtpMail, SmtpRecipient, SmtpData];

impl Scene {
    /// It is accepted as the last of `copies` mails, with the relay's reply as its receipt.
    async fn assert_mailed(&self, detail: &InvoiceDetail, copies: usize) {
        assert_eq!((state_and_code(detail), self.copies()), (ACCEPTED, (0, copies)), "{detail:#?}");
        let (invoice, last) = (&detail.invoice, self.ledger().mails.pop().unwrap());
        assert_eq!((invoice.proof, &invoice.network_id), (Some(Proof::MailRelay), &last.message_id));
        let hashes: Vec<_> = last.attachments.into_iter().map(|it| it.hash).collect();
        assert_eq!(hashes, [invoice.sha256.unwrap().to_string()]);
        assert_eq!(last.to, ["rechnungen@einkauf.example"]);
        let receipt = self.world.engine.invoices(ALL).receipt(invoice.id).await.unwrap();
        assert_eq!(receipt.bytes, format!("250 2.0.0 Queued as {}\r\n", last.queue_id));
    }
}

#[tokio::test(start_paused = true)]
async fn whatever_passes_before_the_dot_costs_no_attempt() {
    for step in BEFORE_THE_DOT {
        let faults = [refusal(451), LoseReply, Hang { duration: minutes(2), after_effect: true }];
        let scene = Scene::new(&["mail"], faults.map(|effect| once(step, effect))).await;
        let detail = scene.outcome(scene.to_mailbox("RE-1").await).await;
        scene.assert_mailed(&detail, 1).await;
        assert_eq!(detail.attempts.len(), 1, "{step:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_at_any_step_keeps_the_relays_words_and_leaves_no_doubt() {
    for (step, code, expected) in [
        (SmtpAuth, 535, "credential-refused"),
        (SmtpMail, 530, "credential-refused"),
        (SmtpMail, 550, "credential-refused"),
        (SmtpMail, 552, "too-large"),
        (SmtpRecipient, 550, "refused-by-relay"),
        (SmtpData, 550, "refused-by-relay"),
        (SmtpDot, 550, "refused-by-relay"),
        (SmtpDot, 552, "too-large"),
    ] {
        let scene = Scene::new(&["mail"], [once(step, refusal(code))]).await;
        let id = scene.to_mailbox("RE-1").await;
        let detail = scene.after(MINUTE, id).await;
        assert_eq!(
            (state_and_code(&detail), scene.copies()),
            ((State::Blocked, expected), (0, 0)),
            "{step:?}"
        );
        assert_eq!(detail.invoice.problem.unwrap().network_code, Some(code.to_string()));
        assert!(scene.can_cancel(id).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_deferral_a_slow_yes_and_a_failed_goodbye_all_end_in_one_mail() {
    for fault in [
        once(SmtpDot, refusal(451)),
        once(SmtpDot, SlowReply { by: minutes(9) }),
        once(SmtpQuit, Hang { duration: minutes(60), after_effect: false }),
    ] {
        let scene = Scene::new(&["mail"], [fault]).await;
        scene.assert_mailed(&scene.outcome(scene.to_mailbox("RE-1").await).await, 1).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_line_lost_after_the_dot_waits_for_a_person_whose_resend_has_the_same_bytes() {
    for effect in [LoseReply, SlowReply { by: minutes(11) }] {
        let scene = Scene::new(&["mail"], [once(SmtpDot, effect)]).await;
        let id = scene.to_mailbox("RE-1").await;
        let detail = scene.outcome(id).await;
        assert_eq!(state_and_code(&detail), (State::Blocked, "mail-unconfirmed"));
        let first = scene.ledger().mails.remove(0);
        assert!(detail.invoice.problem.unwrap().message.contains(first.message_id.as_ref().unwrap()));
        assert!(!scene.can_cancel(id).await);
        assert!(scene.world.engine.invoices(ALL).retry(id, decision()).await.is_err());
        assert_eq!(state_and_code(&scene.after(10 * MINUTE, id).await), (State::Blocked, "mail-unconfirmed"));
        assert_eq!(scene.copies(), (0, 1));

        scene.assert_mailed(&scene.sent_again(id).await, 2).await;
        assert_eq!(scene.ledger().mails[1].hash, first.hash);
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_before_the_dot_is_harmless_and_one_after_it_is_a_persons() {
    for (step, expected) in [(SmtpData, ACCEPTED), (SmtpDot, (State::Blocked, "mail-unconfirmed"))] {
        let mut scene =
            Scene::new(&["mail"], [once(step, SlowReply { by: SignedDuration::from_secs(20) })]).await;
        let id = scene.to_mailbox("RE-1").await;
        sleep(Duration::from_secs(10)).await;
        scene.node = Node::start(scene.world.another_engine());
        assert_eq!((state_and_code(&scene.outcome(id).await), scene.copies()), (expected, (0, 1)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_mail_that_is_dropped_in_silence_is_still_only_handed_over() {
    let scene = Scene::new(&["mail"], [Fault::new(DropMail)]).await;
    scene.assert_mailed(&scene.outcome(scene.to_mailbox("RE-1").await).await, 1).await;
    assert!(!scene.ledger().mails[0].delivered);
}

#[tokio::test(start_paused = true)]
async fn the_limit_is_on_the_finished_mail() {
    let mut setup = Setup::default();
    let size = peppol::xrechnung(SELLER, "RE-1", jiff::civil::date(2027, 2, 2)).len();
    setup.networks.get_mut::<PeppolSettings>().max_mail_bytes = size * 4 / 3;
    let scene = Scene::with(setup, &["mail"], []).await;
    let calls = scene.ledger().calls.len();
    let detail = scene.after(MINUTE, scene.to_mailbox("RE-1").await).await;
    assert_eq!((state_and_code(&detail), scene.ledger().calls.len()), ((State::Blocked, "too-large"), calls));
}
