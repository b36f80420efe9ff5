//! Batches, whose close is the commit.

use kwit_core::Mode;

use super::prelude::*;

/// The invoices went through in the one batch that was opened for them.
#[track_caller]
fn in_one_batch(run: &Run) -> &Run {
    run.accepted().attempts(&[Accepted]).copies(&[200]).calls(OpenBatch, 1)
}

#[test]
fn with_no_fault_the_verdicts_come_from_the_upo() {
    let run = batch().without_receipts().run();
    in_one_batch(&run).calls(SessionStatus, 1).calls(FailedInvoices, 0).took(..seconds(1));
}

#[test]
fn a_close_that_never_arrived_is_repeated() {
    for effect in unclear_ends(false).into_iter().chain([Refuse, exception(21173)]) {
        in_one_batch(&batch().with(once(effect, CloseBatch)).run())
            .through(State::Reconciling)
            .calls(CloseBatch, 2);
    }
}

#[test]
fn a_close_that_took_effect_is_not() {
    for effect in unclear_ends(true) {
        in_one_batch(&batch().with(once(effect, CloseBatch)).run())
            .through(State::Reconciling)
            .calls(CloseBatch, 1);
    }
}

#[test]
fn a_late_close_does_no_harm() {
    let run = batch().with(once(LateRequest { by: minutes(2) }, CloseBatch)).watched_for(minutes(3)).run();
    in_one_batch(&run).expect(run.calls_to(CloseBatch).any(|call| call.late), "the late close to arrive");
}

#[test]
fn a_late_close_may_overtake_its_repeat() {
    let run = batch()
        .with(once(LateRequest { by: seconds(50) }, CloseBatch))
        .with(once(SlowReply { by: seconds(25) }, SessionStatus))
        .run();
    in_one_batch(&run)
        .expect(run.calls_to(CloseBatch).any(|call| call.status == Some(400)), "a refused repeat");
}

#[test]
fn a_lost_open_leaves_a_harmless_orphan() {
    batch().with(once(LoseReply, OpenBatch)).run().accepted().attempts(&[Accepted]).calls(OpenBatch, 2);
}

#[test]
fn an_upload_answered_with_anything_but_201_is_repeated() {
    for effect in unclear_ends(false).into_iter().chain([LoseReply]) {
        in_one_batch(&batch().with(once(effect, UploadPart)).run()).calls(UploadPart, 2).calls(CloseBatch, 1);
    }
}

#[test]
fn a_part_said_to_be_missing_is_uploaded_again() {
    in_one_batch(&batch().with(once(exception(21205), CloseBatch)).run()).calls(UploadPart, 1);
    in_one_batch(&batch().with(always(exception(21205)).on(CloseBatch).times(2)).run()).calls(UploadPart, 2);
}

#[test]
fn links_that_expire_before_the_close_abandon_the_batch() {
    let run = batch().with(once(ExpireLink, UploadPart)).run();
    run.accepted()
        .attempts(&[Accepted])
        .copies(&[200])
        .calls(OpenBatch, 2)
        .calls(CloseBatch, 1)
        .took(..seconds(5));
}

#[test]
fn links_that_expire_after_it_allow_no_second_batch_until_the_first_has_ended() {
    let run = batch()
        .with(always(exception(21205)).on(CloseBatch).lasting(hours(12)))
        .with(once(ExpireLink, UploadPart).skip(1))
        .run();
    run.accepted()
        .attempts(&[Failed, Accepted])
        .copies(&[200])
        .calls(OpenBatch, 2)
        .took(hours(12)..hours(13));
}

#[test]
fn a_session_that_runs_out_at_the_close_is_sent_anew() {
    batch()
        .with(once(ExpireSession, CloseBatch))
        .run()
        .accepted()
        .attempts(&[Failed, Accepted])
        .copies(&[200]);
}

#[test]
fn a_session_that_fails_after_a_good_close_is_sent_anew() {
    for code in [405, 415, 420, 430, 435, 440, 500] {
        for listed in [false, true] {
            let run = batch().with(always(BatchFails { code, listed }).once()).run();
            let first = if code == 500 && !listed { Doubtful } else { Failed };
            run.accepted().attempts(&[first, Accepted]).calls(OpenBatch, 2);
        }
    }
}

#[test]
fn a_failed_row_with_no_number_is_matched_by_hash() {
    let rejected = always(KsefEffect::InvoiceStatus { code: 450 }).for_invoice("FV/1");
    let run = batch().with(rejected).with(always(OmitInvoiceNumber)).run();
    run.first_ends(State::Rejected, "invoice-rejected").copies(&[450]).calls(FailedInvoices, 1);
}

#[test]
fn after_session_status_445_each_invoice_is_still_read() {
    let run = send(Mode::Batch, 1).with(always(KsefEffect::InvoiceStatus { code: 450 })).run();
    run.first_ends(State::Rejected, "invoice-rejected").copies(&[450]);
    send(Mode::Batch, 1).with(always(AlreadyFiled { same_bytes: true })).run().accepted().copies(&[440]);
}

#[test]
fn failures_that_are_not_listed_yet_are_waited_for() {
    for lag in [always(ListLags { by: minutes(10) }), always(ListEmpty).lasting(minutes(10))] {
        let run =
            batch().with(always(KsefEffect::InvoiceStatus { code: 450 }).for_invoice("FV/1")).with(lag).run();
        run.first_ends(State::Rejected, "invoice-rejected").copies(&[450]).took(minutes(10)..minutes(25));
    }
}

#[test]
fn failures_are_paged_across_waits_for_quota() {
    let group = Some(Group::SessionInvoiceList);
    let run = send(Mode::Batch, 1010)
        .with(always(KsefEffect::InvoiceStatus { code: 450 }))
        .with(always(LowerLimits { group, per_second: None, per_minute: Some(1), per_hour: None }))
        .run();
    run.expect(
        run.invoices.iter().all(|detail| detail.invoice.state == State::Rejected),
        "all to be rejected",
    );
    run.calls(FailedInvoices, 2).took(minutes(1)..minutes(2));
}

#[test]
fn hours_of_processing_are_waited_out() {
    let run =
        batch().with(once(LoseReply, CloseBatch)).with(always(SlowProcessing { duration: hours(26) })).run();
    in_one_batch(&run).through(State::Submitted).calls_at_most(SessionStatus, 130);
}

#[test]
fn a_fault_while_reading_results_gives_no_verdict() {
    for route in [SessionStatus, FailedInvoices] {
        let scenario = batch().with(always(KsefEffect::InvoiceStatus { code: 450 }).for_invoice("FV/1"));
        let run =
            unclear_ends(false).into_iter().fold(scenario, |it, effect| it.with(once(effect, route))).run();
        run.first_ends(State::Rejected, "invoice-rejected").copies(&[450]).calls(OpenBatch, 1);
    }
}
