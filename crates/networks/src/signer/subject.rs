//! The names in a certificate.

use x509_parser::x509::X509Name;

/// Whom a certificate is for, as far as KSeF cares.
#[derive(Clone)]
pub struct Subject {
    pub common_name: String,
    /// A NIP or a PESEL. Without one, KSeF knows the holder by a fingerprint.
    pub taxpayer: Option<String>,
    /// In a certificate from KSeF, the fingerprint of the one that applied for it.
    pub unique_identifier: Option<String>,
}

impl Subject {
    pub(super) fn read(name: &X509Name<'_>) -> Self {
        let values = |oid: &'static str| {
            let attributes = name.iter_attributes().filter(move |it| it.attr_type().to_id_string() == oid);
            attributes.filter_map(|it| it.as_str().ok())
        };
        // One attribute may list several ids, as in `VATPL-… NTRPL-…`.
        let id = |oid, marks: &[&str]| {
            let (_, rest) =
                values(oid).find_map(|value| marks.iter().find_map(|mark| value.split_once(mark)))?;
            rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).map(str::to_owned)
        };
        Self {
            common_name: values("2.5.4.3").collect(),
            taxpayer: id("2.5.4.5", &["PNOPL", "PESEL", "TINPL", "NIP"])
                .or_else(|| id("2.5.4.97", &["VATPL"])),
            unique_identifier: values("2.5.4.45").next().map(str::to_owned),
        }
    }
}

/// The name as RFC 4514 writes it, which is how XML-DSig names an issuer: last part first.
pub(super) fn distinguished_name(name: &X509Name<'_>) -> String {
    let attribute = |attribute: &x509_parser::x509::AttributeTypeAndValue<'_>| {
        let oid = attribute.attr_type().to_id_string();
        let label = match oid.as_str() {
            "2.5.4.3" => "CN",
            "2.5.4.6" => "C",
            "2.5.4.7" => "L",
            "2.5.4.8" => "ST",
            "2.5.4.10" => "O",
            "2.5.4.11" => "OU",
            other => other,
        };
        let mut text = format!("{label}=");
        for c in String::from_utf8_lossy(attribute.as_slice()).chars().filter(|c| !c.is_control()) {
            if matches!(c, ',' | '+' | '"' | '\\' | '<' | '>' | ';') {
                text.push('\\');
            }
            text.push(c);
        }
        text
    };
    let mut parts: Vec<_> =
        name.iter().map(|part| part.iter().map(attribute).collect::<Vec<_>>().join("+")).collect();
    parts.reverse();
    parts.join(",")
}
