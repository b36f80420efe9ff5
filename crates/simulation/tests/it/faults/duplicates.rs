//! Status 440, which is settled by the original's hash.

use kwit_core::Mode;

use super::prelude::*;

const MISNAMED: [OriginalSession; 3] =
    [OriginalSession::Missing, OriginalSession::Own, OriginalSession::Unknown];

fn filed(same_bytes: bool) -> Fault {
    always(AlreadyFiled { same_bytes }).for_invoice("FV/1").once()
}

fn misnamed(names: OriginalSession) -> Fault {
    always(WrongOriginalSession { names })
}

#[test]
fn our_own_bytes_are_accepted_under_the_originals_number() {
    for scenario in [online(), batch()] {
        scenario
            .with(filed(true))
            .run()
            .accepted()
            .attempts(&[Accepted])
            .copies(&[440])
            .calls(DownloadInvoice, 0);
    }
}

#[test]
fn other_bytes_are_a_number_clash() {
    for scenario in [online(), batch()] {
        scenario.with(filed(false)).run().first_ends(State::Blocked, "number-clash").copies(&[440]);
    }
}

#[test]
fn without_the_originals_session_the_document_decides() {
    for names in MISNAMED {
        let run = online().with(filed(true)).with(misnamed(names)).without_receipts().run();
        run.accepted().copies(&[440]).calls(DownloadInvoice, 1);
        let run = batch().with(filed(false)).with(misnamed(names)).run();
        run.first_ends(State::Blocked, "number-clash").copies(&[440]).calls(DownloadInvoice, 1);
    }
}

#[test]
fn an_earlier_attempts_session_stands_in_for_a_misnamed_one() {
    for names in MISNAMED {
        let run = online().with(always(HiddenAcceptance).once()).with(misnamed(names)).run();
        run.accepted().copies(&[500, 440]).calls(DownloadInvoice, 0);
    }
}

#[test]
fn a_document_that_is_not_ready_is_waited_for() {
    let run = online()
        .with(filed(true))
        .with(misnamed(OriginalSession::Missing))
        .with(always(exception(21165)).on(DownloadInvoice).lasting(hours(1)))
        .without_receipts()
        .run();
    run.accepted().through(State::Reconciling).copies(&[440]).calls_at_most(DownloadInvoice, 20);
}

#[test]
fn a_firewalls_page_is_not_a_clashing_invoice() {
    let run = online()
        .with(filed(true))
        .with(misnamed(OriginalSession::Missing))
        .with(once(FirewallPage { after_effect: false }, DownloadInvoice))
        .with(once(TruncateReply, DownloadInvoice))
        .without_receipts()
        .run();
    run.accepted().calls(DownloadInvoice, 3);
}

#[test]
fn an_original_that_cannot_be_seen_goes_to_a_person() {
    let run = batch()
        .with(filed(true))
        .with(misnamed(OriginalSession::Unknown))
        .with(always(exception(21164)).on(DownloadInvoice))
        .run();
    run.first_ends(State::Blocked, "duplicate-unverified").copies(&[440]).took(minutes(10)..minutes(25));
}

#[test]
fn a_whole_batch_of_duplicates_is_settled_within_the_quota() {
    let run = send(Mode::Batch, 130).with(always(AlreadyFiled { same_bytes: true })).run();
    run.accepted().copies(&[440]).took(..minutes(2));
}
