//! What `kwit credentials` prints: a row for each credential, and notes on those that need a look.

use kwit_engine::{Credential, EnrollmentStatus, ReplacementStatus};

use crate::output::{self, Output, instant, note, or_dash};

pub fn show(credentials: &[Credential], out: Output) {
    out.table(
        credentials,
        ["ID", "CLIENT", "CHANNEL", "SELLER", "KIND", "STATUS", "EXPIRES", "ALSO HAS"],
        |it| {
            [
                it.id.to_string(),
                it.client.to_string(),
                it.channel.to_string(),
                it.seller.to_string(),
                it.kind.clone(),
                it.status.to_string(),
                or_dash(it.expires_at.map(instant)),
                or_dash(Some(extras(it).join(", ")).filter(|text| !text.is_empty())),
            ]
        },
    );
    for Credential { id, problem, warnings, replacement, enrollment, .. } in credentials {
        if let Some(problem) = problem {
            note(format_args!("{id} is refused:{}", output::problem(problem)));
        }
        for warning in warnings {
            note(format_args!("warning: {id}:{}", output::problem(warning)));
        }
        if let Some(it) = enrollment {
            let fate = if it.status == EnrollmentStatus::Refused { "was refused" } else { "waits for" };
            let purposes: Vec<_> = it.purposes.iter().map(|purpose| purpose.as_str()).collect();
            let problem = it.problem.as_ref().map(output::problem).unwrap_or_default();
            note(format_args!("warning: {id} {fate} new certificates ({}).{problem}", purposes.join(", ")));
        }
        if let Some(new) = replacement {
            let fate = match new.status {
                ReplacementStatus::Pending => "has not taken over yet",
                ReplacementStatus::Refused => "is refused",
            };
            let (since, problem) = (instant(new.since), output::problem(&new.problem));
            note(format_args!(
                "warning: {id} still uses its old login. The new one from {since} {fate}:{problem}"
            ));
        }
    }
}

/// What the credential has besides its login.
fn extras(it: &Credential) -> Vec<String> {
    let spec = kwit_networks::specs().find(|spec| spec.channel == it.channel).map(|spec| &spec.credential);
    let options = spec.into_iter().flat_map(|spec| spec.seller_alternatives.iter().chain(spec.options));
    let settings = options
        .filter_map(|field| Some(format!("{} {}", field.name, it.settings.as_ref()?.get(field.name)?)));
    let roles: Vec<_> = it.sync_roles.iter().map(|role| role.as_str()).collect();
    let others = [
        it.uses.map(|lender| format!("uses {lender}")),
        it.sync.then(|| format!("sync as {}", roles.join("+"))),
        it.signs_offline.then(|| "offline certificate".to_owned()),
        it.replacement.as_ref().map(|new| format!("{} replacement", new.status)),
    ];
    settings.chain(others.into_iter().flatten()).collect()
}
