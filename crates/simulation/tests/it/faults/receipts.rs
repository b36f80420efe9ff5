//! UPO links that fail. Every scenario checks that each archived receipt bears its invoice's hash.

use kwit_core::Mode;

use super::prelude::*;

fn bad_links() -> [Effect; 4] {
    [ExpireLink.into(), FirewallPage { after_effect: false }, TruncateReply, FirewallBlock]
}

#[test]
fn a_bad_link_gives_way_to_the_authenticated_route() {
    for effect in bad_links() {
        online().with(always(effect.clone()).on(UpoLink)).run().accepted().calls(InvoiceUpoByNumber, 1);
        let run = batch().with(always(effect).on(UpoLink)).run();
        run.accepted().calls(SessionUpo, 1).calls(SessionInvoices, 1).calls(InvoiceUpoByNumber, 5);
    }
}

#[test]
fn acceptance_does_not_wait_for_a_receipt() {
    let down = |route| always(error(503, false)).on(route).lasting(hours(2));
    online().with(down(UpoLink)).with(down(InvoiceUpoByNumber)).run().accepted().took(..seconds(2));
    batch().with(down(UpoLink)).with(down(SessionUpo)).run().accepted().took(..seconds(2));
}

#[test]
fn a_batchs_receipts_cost_one_call_for_each_thousand() {
    let run = send(Mode::Batch, 1050).run();
    run.accepted().calls(SessionInvoices, 2).calls(InvoiceUpoByNumber, 0).calls(UpoLink, 1051);
}

#[test]
fn receipts_leave_half_of_the_quota_free() {
    let run = send(Mode::Batch, 80).with(always(ExpireLink).on(UpoLink)).run();
    let first = run.calls_to(InvoiceUpoByNumber).next().unwrap().at;
    let in_a_minute = run.calls_to(InvoiceUpoByNumber).filter(|call| call.at < first + seconds(59)).count();
    run.accepted().calls(InvoiceUpoByNumber, 80).expect(in_a_minute <= 54, "at most 54 in a minute");
}
