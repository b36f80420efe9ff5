//! The certificate authorities that the operator trusts, and what they have revoked.

use jiff::Timestamp;
use x509_parser::{
    certificate::X509Certificate, extensions::ParsedExtension, parse_x509_certificate, parse_x509_crl,
    pem::Pem,
};

use super::revocation::{RevocationList, web_addresses};

pub const REVOKED: &str = "is revoked";

/// The issuers of one kind of certificate: SMPs' or access points'. Peppol issues both directly,
/// so a chain has one link, and one kind can never pass for the other.
#[derive(Debug, Clone, Default)]
pub struct Authorities {
    certificates: Vec<Vec<u8>>,
    /// Those that the operator has put in the file.
    lists: Vec<RevocationList>,
}

/// A certificate that one of them vouches for.
pub struct TrustedCertificate {
    /// Its common name, which is the holder's id in Peppol.
    pub name: String,
    pub until: Timestamp,
    pub serial: Vec<u8>,
    /// The CA's certificate.
    pub issuer: Vec<u8>,
    /// Where its CA publishes what it has revoked.
    pub list_urls: Vec<String>,
    /// Whether a current list in the operator's file leaves it out.
    pub is_cleared: bool,
}

impl Authorities {
    /// A file of PEM certificates and revocation lists, or one certificate in DER.
    pub fn read(file: &[u8]) -> Result<Self, String> {
        let (mut all, mut lists) = (Self::default(), Vec::new());
        let blocks = match file.windows(5).position(|it| it == b"-----") {
            Some(start) => Pem::iter_from_buffer(&file[start..]).map(|it| it.map(|it| it.contents)).collect(),
            None => Ok(vec![file.to_vec()]),
        };
        for der in blocks.map_err(|_| "a PEM block in it is damaged")? {
            if parse_x509_crl(&der).is_ok() {
                lists.push(der);
            } else if parse_x509_certificate(&der).is_ok_and(|(_, it)| it.is_ca()) {
                all.certificates.push(der);
            } else {
                return Err(
                    "it holds something that is neither a CA's certificate nor a revocation list".to_owned()
                );
            }
        }
        for der in lists {
            let list = all.certificates.iter().find_map(|ca| RevocationList::read(&der, ca, None).ok());
            all.lists.push(list.ok_or("it holds a revocation list that is not a whole one of a CA in it")?);
        }
        if all.is_empty() { Err("it holds no CA's certificate".to_owned()) } else { Ok(all) }
    }

    pub fn is_empty(&self) -> bool {
        self.certificates.is_empty()
    }

    /// It fetches no list. The error completes "the certificate …".
    pub(crate) fn vouch(&self, der: &[u8], now: Timestamp) -> Result<TrustedCertificate, &'static str> {
        let (_, leaf) = parse_x509_certificate(der).map_err(|_| "is damaged")?;
        let issued = |ca: &X509Certificate<'_>| {
            ca.subject().as_raw() == leaf.issuer().as_raw()
                && leaf.verify_signature(Some(ca.public_key())).is_ok()
        };
        let known = self.certificates.iter().filter_map(|der| Some(parse_x509_certificate(der).ok()?.1));
        let issuer = known.filter(issued).max_by_key(|ca| span(ca).1).filter(|_| !leaf.is_ca());
        let issuer = issuer.ok_or("is not from a trusted CA")?;
        let (own, issuers) = (span(&leaf), span(&issuer));
        let (from, until) = (own.0.max(issuers.0), own.1.min(issuers.1));
        if now.as_second() < from {
            return Err("is not valid yet");
        }
        if until < now.as_second() {
            return Err("has expired");
        }
        let lists = || self.lists.iter().filter(|list| list.issuer == issuer.as_raw());
        if lists().any(|list| list.names(leaf.raw_serial())) {
            return Err(REVOKED);
        }
        let name = leaf.subject().iter_common_name().next().and_then(|it| it.as_str().ok());
        Ok(TrustedCertificate {
            name: name.filter(|it| !it.contains(char::is_control)).ok_or("bears no name")?.to_owned(),
            until: Timestamp::from_second(until).unwrap_or(Timestamp::MAX),
            serial: leaf.raw_serial().to_vec(),
            issuer: issuer.as_raw().to_vec(),
            list_urls: list_urls(&leaf),
            is_cleared: lists().any(|list| list.is_current(now)),
        })
    }
}

fn list_urls(certificate: &X509Certificate<'_>) -> Vec<String> {
    let points = certificate.extensions().iter().filter_map(|it| match it.parsed_extension() {
        ParsedExtension::CRLDistributionPoints(points) => Some(points.iter()),
        _ => None,
    });
    let names = points.flatten().filter_map(|point| point.distribution_point.as_ref());
    names.flat_map(web_addresses).map(str::to_owned).collect()
}

fn span(certificate: &X509Certificate<'_>) -> (i64, i64) {
    (certificate.validity().not_before.timestamp(), certificate.validity().not_after.timestamp())
}

#[cfg(test)]
mod tests {
    use rcgen::{
        BasicConstraints, CertificateParams, CertificateRevocationListParams, CertifiedIssuer, IsCa,
        KeyIdMethod, KeyPair, RevokedCertParams, date_time_ymd,
    };

    use super::*;

    fn authority() -> CertifiedIssuer<'static, KeyPair> {
        let mut params = CertificateParams::default();
        (params.is_ca, params.not_after) =
            (IsCa::Ca(BasicConstraints::Unconstrained), date_time_ymd(2035, 1, 1));
        CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
    }

    #[test]
    fn a_certificate_needs_its_issuers_key_both_their_dates_and_no_revocation() {
        let (ca, namesake) = (authority(), authority());
        let issue = |by: &CertifiedIssuer<'_, KeyPair>, serial: u64, years: [i32; 2]| {
            let mut params = CertificateParams::default();
            [params.not_before, params.not_after] = years.map(|year| date_time_ymd(year, 1, 1));
            params.serial_number = Some(serial.into());
            params.signed_by(&KeyPair::generate().unwrap(), by).unwrap().der().to_vec()
        };
        let day = date_time_ymd(2026, 1, 1);
        let entry = RevokedCertParams {
            serial_number: 7.into(),
            revocation_time: day,
            reason_code: None,
            invalidity_date: None,
        };
        let list = CertificateRevocationListParams {
            this_update: day,
            next_update: date_time_ymd(2027, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: vec![entry],
            key_identifier_method: KeyIdMethod::Sha256,
        };
        let file = format!("\u{feff}{}\n{}", ca.pem(), list.signed_by(&ca).unwrap().pem().unwrap());
        let trusted = Authorities::read(file.as_bytes()).unwrap();
        let flaw =
            |der: &[u8], year| trusted.vouch(der, format!("{year}-06-01T00:00Z").parse().unwrap()).err();

        let good = issue(&ca, 1, [2026, 2028]);
        assert_eq!(
            [2025, 2027, 2028].map(|year| flaw(&good, year)),
            [Some("is not valid yet"), None, Some("has expired")]
        );
        assert_eq!(flaw(&issue(&ca, 2, [2026, 2050]), 2040), Some("has expired"));
        assert_eq!(flaw(&issue(&ca, 7, [2026, 2028]), 2027), Some("is revoked"));
        assert_eq!(flaw(&issue(&namesake, 1, [2026, 2028]), 2027), Some("is not from a trusted CA"));
        assert_eq!(flaw(ca.der(), 2027), Some("is not from a trusted CA"));
        let is_cleared = |at: &str| trusted.vouch(&good, at.parse().unwrap()).unwrap().is_cleared;
        assert_eq!(["2026-12-31T00:00Z", "2027-01-02T00:00Z"].map(is_cleared), [true, false]);
        let forged = ca.pem() + &list.signed_by(&namesake).unwrap().pem().unwrap();
        assert!(Authorities::read(forged.as_bytes()).is_err());
        assert!(Authorities::read(ca.der()).is_ok() && Authorities::read(&good).is_err());
    }
}
