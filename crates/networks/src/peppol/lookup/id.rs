//! A participant's id, and the names that are made from it.

use std::fmt;

use kwit_core::Sha256;

pub const SCHEME: &str = "iso6523-actorid-upis";
const MAX_VALUE: usize = 130;

/// `ICD:value`, in lower case, since Peppol compares ids without regard to case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParticipantId(String);

impl ParticipantId {
    /// The error is for the person who typed it.
    pub fn read(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let id = lower.strip_prefix(SCHEME).and_then(|rest| rest.strip_prefix("::")).unwrap_or(&lower);
        let (icd, value) = id.split_once(':').map_or(("", ""), |(icd, value)| (icd.trim(), value.trim()));
        let is_icd = icd.len() == 4 && icd.bytes().all(|byte| byte.is_ascii_digit());
        let is_value = (1..=MAX_VALUE).contains(&value.chars().count()) && !value.contains(char::is_control);
        (is_icd && is_value).then(|| Self(format!("{icd}:{value}"))).ok_or_else(|| {
            format!("A Peppol id is a scheme of four digits, a colon and up to {MAX_VALUE} characters, such as 0088:1234567890128.")
        })
    }

    /// Its name in the SML.
    pub fn dns_name(&self, zone: &str) -> String {
        let label = data_encoding::BASE32_NOPAD.encode(&Sha256::of(self.0.as_bytes()).0).to_ascii_lowercase();
        format!("{label}.{SCHEME}.{zone}")
    }
}

impl fmt::Display for ParticipantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_the_published_vectors_however_the_id_is_typed() {
        for (id, label) in [
            ("0088:123abc", "y7dzfxaf3d4cjz4kcgrxtec6twvcga4ky7zwa5boif6mswd4tdrq"),
            (" iso6523-actorid-upis::0088: 123ABC\n", "y7dzfxaf3d4cjz4kcgrxtec6twvcga4ky7zwa5boif6mswd4tdrq"),
            ("0010:5798000000001", "xukhfqabqziki3ykvr2fhr4snfa3pf5vpq6k4tonv3lmvsy5arvq"),
            ("9915:test", "eh5boavaktmbgzyh2a63dz4qov33fvp5nsdvqklucfraayoodw6a"),
        ] {
            let name = ParticipantId::read(id).unwrap().dns_name("zone.example");
            assert_eq!(name, format!("{label}.iso6523-actorid-upis.zone.example"));
        }
        for id in [
            "",
            "0088",
            "0088:",
            "EM:a@b.example",
            "88:1",
            "0088:a\0b",
            &format!("0088:{:131}1", 1).replace(' ', "0"),
        ] {
            assert!(ParticipantId::read(id).is_err(), "{id}");
        }
    }
}
