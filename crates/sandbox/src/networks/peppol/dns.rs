//! The SML, as DNS over HTTP (RFC 8484). It answers for any zone.

use aws_lc_rs::digest::{SHA256, digest};

use super::handler::Handler;
use super::{PARTICIPANTS, PeppolEffect, UNREGISTERED};
use crate::wire::{self, Reply};

const HEADER: usize = 12;
const NAPTR: [u8; 2] = [0, 35];
const SERVFAIL: u8 = 2;
const NXDOMAIN: u8 = 3;

pub(super) fn answer(handler: &mut Handler) -> Reply {
    let query = handler.request.body.clone();
    let Some((labels, end)) = question(&query) else {
        return wire::problem(400, "The body is no DNS query.");
    };
    let hash =
        labels.first().and_then(|it| data_encoding::BASE32_NOPAD.decode(&it.to_ascii_uppercase()).ok());
    let is_participant = labels.get(1).is_some_and(|it| it.eq_ignore_ascii_case(PARTICIPANTS.as_bytes()))
        && hash.is_some_and(|it| it.len() == 32 && it != digest(&SHA256, UNREGISTERED.as_bytes()).as_ref());

    // A reply from a server that recurses, with the question and no records yet.
    let mut reply = [&query[..2], &[0x81, 0x80, 0, 1, 0, 0, 0, 0, 0, 0], &query[HEADER..end]].concat();
    if handler.faults.fires(&PeppolEffect::DnsFailure) {
        reply[3] |= SERVFAIL;
    } else if !is_participant || handler.faults.fires(&PeppolEffect::NotRegistered) {
        reply[3] |= NXDOMAIN;
    } else if query[end - 4..end - 2] == NAPTR {
        let elsewhere = handler.faults.fire(|effect| match effect {
            PeppolEffect::SmpAt { url } => Some(url.clone()),
            _ => None,
        });
        let rule =
            format!("!.*!{}!", elsewhere.unwrap_or_else(|| format!("{}/peppol/smp", handler.request.origin)));
        let mut data = vec![0, 100, 0, 10];
        for text in ["U", "Meta:SMP", &rule, ""] {
            data.push(text.len().min(255) as u8);
            data.extend(text.bytes().take(255));
        }
        reply[7] = 1;
        // The question's name, the type, the class and a minute to live.
        reply.extend([0xc0, HEADER as u8, NAPTR[0], NAPTR[1], 0, 1, 0, 0, 0, 60]);
        reply.extend((data.len() as u16).to_be_bytes().into_iter().chain(data));
    }
    wire::content(200, "application/dns-message", reply)
}

/// The name's labels, and where the question ends.
fn question(query: &[u8]) -> Option<(Vec<&[u8]>, usize)> {
    let (mut labels, mut at) = (Vec::new(), HEADER);
    while let length @ 1.. = usize::from(*query.get(at)?) {
        labels.push(query.get(at + 1..at + 1 + length).filter(|_| at < 255)?);
        at += 1 + length;
    }
    (at + 5 <= query.len()).then_some((labels, at + 5))
}
