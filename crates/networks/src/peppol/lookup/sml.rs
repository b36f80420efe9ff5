//! The SML: a DNS zone whose NAPTR records name each participant's SMP.

use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE, rdata::RData};

/// The question for `name`, as DNS carries it.
pub fn query(name: &str) -> Result<Vec<u8>, String> {
    let mut id = [0; 2];
    aws_lc_rs::rand::fill(&mut id).map_err(|_| "no random number could be had")?;
    let mut packet = Packet::new_query(u16::from_be_bytes(id));
    packet.set_flags(PacketFlag::RECURSION_DESIRED);
    let name = Name::new(name).map_err(|_| "`peppol.sml_zone` is no DNS name")?;
    packet.questions.push(Question::new(name, TYPE::NAPTR.into(), CLASS::IN.into(), false));
    packet.build_bytes_vec().map_err(|error| error.to_string())
}

/// The SMP's address. `None` only where the DNS says for certain that there is none.
pub fn read(query: &[u8], reply: &[u8]) -> Result<Option<String>, String> {
    const HEADER: usize = 12;
    let echoes = reply.get(HEADER..query.len()).is_some_and(|it| it.eq_ignore_ascii_case(&query[HEADER..]));
    let packet = Packet::parse(reply).ok().filter(|it| echoes && it.has_flags(PacketFlag::RESPONSE));
    let packet = packet.ok_or("the name server's reply is no answer to the question")?;
    // A server that does not resolve for us gives an empty answer too.
    let knows = packet.has_flags(PacketFlag::RECURSION_AVAILABLE)
        || packet.has_flags(PacketFlag::AUTHORITATIVE_ANSWER);
    match packet.rcode() {
        RCODE::NoError | RCODE::NameError if knows && !packet.has_flags(PacketFlag::TRUNCATION) => {}
        RCODE::NoError | RCODE::NameError => {
            return Err("the name server gave only part of an answer".to_owned());
        }
        RCODE::ServerFailure => return Err("the name server answered SERVFAIL".to_owned()),
        code => return Err(format!("the name server answered {code:?}")),
    }
    let records = packet.answers.iter().filter_map(|answer| match &answer.rdata {
        RData::NAPTR(record) => Some(record),
        _ => None,
    });
    let best = records
        .filter(|it| it.flags.to_string().eq_ignore_ascii_case("U"))
        .filter(|it| it.services.to_string().eq_ignore_ascii_case("Meta:SMP"))
        .min_by_key(|it| (it.order, it.preference));
    best.map(|it| address(&it.regexp.to_string()).ok_or_else(|| "the NAPTR record is malformed".to_owned()))
        .transpose()
}

/// The replacement of a rule such as `!.*!https://smp.example/path!`.
fn address(rule: &str) -> Option<String> {
    let parts: Vec<_> = rule.split(rule.chars().next()?).collect();
    matches!(parts[..], ["", ".*" | "^.*$", _, ""]).then(|| parts[2].trim_end_matches('/').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANSWERED: u16 = 0x8180;

    fn outcome(flags: u16, records: &[(u8, &str, &str)]) -> Result<Option<String>, String> {
        let query = query("a.example").unwrap();
        let mut reply = query.clone();
        reply[2..4].copy_from_slice(&flags.to_be_bytes());
        reply[7] = records.len() as u8;
        for &(order, service, rule) in records {
            let texts = ["u", service, rule, ""].map(|text| [&[text.len() as u8], text.as_bytes()].concat());
            let data = [&[0, order, 0, 10], &texts.concat()[..]].concat();
            reply.extend([0xc0, 12, 0, 35, 0, 1, 0, 0, 0, 60, 0, data.len() as u8].into_iter().chain(data));
        }
        read(&query, &reply)
    }

    #[test]
    fn the_first_record_for_an_smp_wins() {
        let records = [
            (1, "Meta:Other", "!.*!https://a.example!"),
            (9, "Meta:SMP", "!.*!https://b.example!"),
            (5, "meta:smp", "!^.*$!https://c.example/smp/!"),
        ];
        assert_eq!(outcome(ANSWERED, &records), Ok(Some("https://c.example/smp".to_owned())));
    }

    #[test]
    fn only_a_certain_no_means_not_registered() {
        assert_eq!(outcome(ANSWERED, &[]), Ok(None));
        assert_eq!(outcome(ANSWERED | 3, &[]), Ok(None));
        let (failure, refusal, truncated, referral, echo) =
            (ANSWERED | 2, ANSWERED | 5, ANSWERED | 0x200, 0x8100, 0x180);
        for flags in [failure, refusal, truncated, referral, echo] {
            assert!(outcome(flags, &[]).is_err(), "{flags:x}");
        }
        assert!(outcome(ANSWERED, &[(1, "Meta:SMP", "https://a.example")]).is_err());
        let mut other = query("b.example").unwrap();
        other[2..4].copy_from_slice(&(ANSWERED | 3).to_be_bytes());
        assert!(read(&query("a.example").unwrap(), &other).is_err());
    }
}
