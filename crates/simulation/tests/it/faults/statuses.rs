//! What KSeF says of an invoice that it has taken in.

use super::prelude::*;

fn status(code: u16) -> Fault {
    always(KsefEffect::InvoiceStatus { code }).for_invoice("FV/1")
}

#[test]
fn hours_of_processing_are_waited_out() {
    let run = online().with(always(SlowProcessing { duration: hours(26) })).run();
    run.accepted().attempts(&[Accepted]).copies(&[200]).calls_at_most(Route::InvoiceStatus, 125);
}

#[test]
fn a_lost_reply_and_slow_processing_are_not_absence() {
    let run = online()
        .with(once(LoseReply, SendInvoice))
        .with(always(ListLags { by: minutes(1) }))
        .with(always(SlowProcessing { duration: hours(3) }))
        .run();
    run.accepted().through(State::Submitted).attempts(&[Accepted]).copies(&[200]);
}

#[test]
fn a_cancelled_invoice_goes_again_after_the_first_wait() {
    for (scenario, code) in [(online(), 550), (online(), 405), (online(), 435), (batch(), 550)] {
        let run = scenario.with(status(code).once()).run();
        run.accepted().attempts(&[Failed, Accepted]).copies(&[code, 200]).took(seconds(30)..seconds(40));
    }
}

#[test]
fn the_sixth_failure_is_a_dead_letter() {
    let run = online().with(status(550)).run();
    run.first_ends(State::DeadLetter, "processing-failed")
        .copies(&[550; 6])
        .took(seconds(6150)..seconds(6800));
}

#[test]
fn a_refusal_is_final_and_keeps_ksefs_words() {
    for (code, state, problem) in [
        (430, State::Rejected, "invoice-rejected"),
        (450, State::Rejected, "invoice-rejected"),
        (410, State::Blocked, "no-permission"),
        (415, State::Blocked, "attachment-not-allowed"),
    ] {
        for scenario in [online(), batch()] {
            let run = scenario.with(status(code)).watched_for(hours(2)).run();
            run.first_ends(state, problem).copies(&[code]);
            let problem = run.invoices[0].invoice.problem.clone().unwrap();
            assert_eq!(problem.network_code, Some(code.to_string()));
            assert!(problem.network_message.is_some_and(|words| !words.is_empty()));
        }
    }
}

#[test]
fn an_unlisted_status_is_no_leave_to_resend() {
    for scenario in [online(), batch()] {
        scenario.with(status(460)).run().first_ends(State::Blocked, "budget-spent").copies(&[460]);
    }
}

#[test]
fn a_true_500_is_sent_again() {
    online().with(status(500).once()).run().accepted().attempts(&[Doubtful, Accepted]).copies(&[500, 200]);
}

#[test]
fn a_500_that_hid_an_acceptance_is_settled_by_the_copy() {
    for scenario in [online(), batch()] {
        let run = scenario.with(always(HiddenAcceptance).for_invoice("FV/1").once()).run();
        run.accepted().attempts(&[Doubtful, Accepted]).copies(&[500, 440]);
    }
}
