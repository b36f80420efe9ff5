//! The French platform's part in a run.

mod faults;
mod judge;

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use kwit_core::{State, connector::NetworkStatus};
use kwit_engine::NewCredential;
use kwit_networks::FrPaSettings;
use kwit_sandbox::{Effect, Fault, FlowCopy, FlowOutcome};

use super::{
    Network,
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};
use crate::{Setup, french};

pub struct FrPa;

/// The copies of an invoice's bytes that the platform holds, whoever sent them.
fn copies<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a FlowCopy> + use<'a> {
    let hash = case.sha256.to_string();
    record.ledger.fr_pa.iter().filter(move |copy| copy.hash == hash)
}

/// All that bear its seller and number.
fn namesakes<'a>(record: &'a Record, case: &'a Case) -> impl Iterator<Item = &'a FlowCopy> {
    let invoice = &case.detail.invoice;
    let name = (Some(&invoice.number), invoice.seller.tax_id.as_ref().map(|id| id.national()));
    record.ledger.fr_pa.iter().filter(move |copy| (copy.number.as_ref(), copy.seller.as_deref()) == name)
}

fn has_status(copy: &FlowCopy, code: u16) -> bool {
    copy.statuses.iter().any(|status| status.code == code)
}

fn heard(case: &Case) -> impl Iterator<Item = &NetworkStatus> {
    case.detail.history.iter().filter_map(|step| step.status.as_ref())
}

fn fired(record: &Record, is_it: impl Fn(&Effect) -> bool) -> bool {
    record.faults.iter().any(|(_, it)| it.fired > 0 && is_it(&it.fault.effect))
}

impl Network for FrPa {
    fn configure(&self, dice: &Dice, setup: &mut Setup) {
        setup.networks.get_mut::<FrPaSettings>().resend_after =
            dice.pick(&[None, None, Some(20), Some(120)]).map(Duration::from_secs);
    }

    fn seller(&self, index: usize) -> String {
        french::siren(index)
    }

    fn credential(&self, seller: &str) -> NewCredential {
        french::credential(seller)
    }

    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8> {
        [french::invoice(seller, number, issued), format!("<!-- {variant} -->").into_bytes()].concat()
    }

    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
        faults::draw(dice, plot)
    }

    fn fault_names(&self) -> Vec<&'static str> {
        faults::KINDS.iter().map(|&(name, _)| name).collect()
    }

    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool {
        let own = || copies(record, case);
        let is_filed = |copy: &FlowCopy| copy.outcome == FlowOutcome::Accepted;
        let lagged = !attended && fired(record, |effect| matches!(effect, Effect::ListLags { .. }));
        let refused =
            |code| fired(record, |effect| *effect == Effect::Exception { code, after_effect: false });
        // A status names a number, so it also reaches a later copy that was acknowledged.
        let reported = |code| {
            namesakes(record, case).any(|it| {
                is_filed(it) && has_status(it, code) && (own().any(|own| own == it) || !own().any(is_filed))
            })
        };
        match case.problem_code() {
            "rejected-by-platform" => reported(213) || own().any(|it| it.outcome == FlowOutcome::Failed) || refused(422) && !own().any(|it| is_filed(it) && !it.planted),
            "refused-by-buyer" => reported(210),
            "number-clash" => own().any(|copy| {
                matches!(&copy.outcome, FlowOutcome::Duplicate { original } if !own().any(|it| it.flow_id == *original))
            }),
            "absence-unproven" => lagged || !own().any(|it| is_filed(it) && !it.planted),
            "duplicate-unverified" => lagged,
            "no-permission" => !attended && refused(403),
            _ => false,
        }
    }

    fn refused_for_good(&self, _: &Record, _: &Case) -> bool {
        false
    }

    fn has_receipt(&self, _: &Record, _: &Case) -> bool {
        true
    }

    fn has_more_to_say(&self, record: &Record, case: &Case) -> bool {
        let flow =
            copies(record, case).filter(|it| Some(&it.flow_id) == case.detail.invoice.network_id.as_ref());
        let mut sent = flow.flat_map(|copy| &copy.statuses);
        case.state() == State::Accepted
            && sent.any(|it| !heard(case).any(|status| status.message_id == it.flow_id))
    }

    fn judge(&self, record: &Record, findings: &mut Findings) {
        judge::judge(record, findings);
    }

    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)> {
        let calls = record.ledger.calls.iter().map(|call| {
            let (context, route) = (call.context.as_deref().unwrap_or("-"), call.route);
            (
                call.at,
                format!(
                    "call    {context} {route:?} {:?} (really {:?}) {:?}",
                    call.status, call.true_status, call.faults
                ),
            )
        });
        let flows = record.ledger.fr_pa.iter().flat_map(|copy| {
            let FlowCopy { flow_id, outcome, final_at, .. } = copy;
            let (number, by) =
                (copy.number.as_deref().unwrap_or("?"), if copy.planted { "another" } else { "kwit" });
            let taken = (
                copy.taken_at,
                format!("pa      takes {number} from {by} as {flow_id}: {outcome:?} at {final_at}"),
            );
            let statuses =
                copy.statuses.iter().map(move |it| (it.at, format!("pa      says {} of {flow_id}", it.code)));
            [taken].into_iter().chain(statuses)
        });
        calls.chain(flows).collect()
    }
}
