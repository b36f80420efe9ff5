//! What a JSON invoice is written as, and whether its channel can do that.

use kwit_core::Channel;

use super::{JsonReport, OutputFormat};
use crate::{
    en16931::{Profile, profiles},
    format::Format,
};

const RULE: &str = "intake-option";

/// The intake options that decide which documents are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Outputs {
    pub format: Option<OutputFormat>,
    /// The second channel, on which the buyer gets a copy of what is filed in KSeF.
    pub copy_to: Option<Channel>,
}

/// The documents to write.
pub(super) enum Plan {
    Fa3 { copy: Option<&'static Profile> },
    En16931(&'static Profile, OutputFormat),
}

impl Outputs {
    /// An option that the channel cannot follow is reported, and counts as left out.
    pub(super) fn plan(self, channel: Channel, report: &mut JsonReport) -> Plan {
        let Format::En16931(profile) = Format::of(channel) else {
            if let Some(format) = self.format {
                let fault = format_args!("is {format}, but {channel} takes only FA(3); leave it out");
                report.field_error(RULE, "/format", fault);
            }
            return Plan::Fa3 { copy: self.copy_to.and_then(|second| copy_profile(second, report)) };
        };
        if self.copy_to.is_some() {
            let fault =
                format_args!("is only for an invoice that is filed in KSeF; this one goes to {channel}");
            report.field_error(RULE, "/copy_to_channel", fault);
        }
        match (self.format.unwrap_or_default(), profile.hybrid_pdf) {
            (OutputFormat::FacturX, Some(hybrid)) => Plan::En16931(hybrid, OutputFormat::FacturX),
            (OutputFormat::FacturX, None) => {
                let taking = profiles::channels(|it| it.hybrid_pdf.is_some());
                let fault =
                    format_args!("is factur-x, which goes only to {taking}; {channel} takes ubl or cii");
                report.field_error(RULE, "/format", fault);
                Plan::En16931(profile, OutputFormat::Ubl)
            }
            (format, _) => Plan::En16931(profile, format),
        }
    }
}

fn copy_profile(channel: Channel, report: &mut JsonReport) -> Option<&'static Profile> {
    let profile = profiles::of(channel).filter(|profile| profile.takes_copies);
    if profile.is_none() {
        let taking = profiles::channels(|it| it.takes_copies);
        report.field_error(
            RULE,
            "/copy_to_channel",
            format_args!("is {channel}, but a copy goes only to {taking}"),
        );
    }
    profile
}
