//! `sslmode` and `sslrootcert`, as libpq reads them. The driver knows only three of the modes, and checks
//! no certificate by itself.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use percent_encoding::percent_decode_str;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_parser::{certificate::X509Certificate, parse_x509_certificate, time::ASN1Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// The two parameters as a URL gives them.
#[derive(Default)]
pub(super) struct TlsParameters {
    mode: Option<String>,
    roots: Option<String>,
}

pub(super) struct Tls {
    pub first: SslMode,
    /// Tried if the server turns the first way down.
    pub fallback: Option<SslMode>,
    pub connector: MakeRustlsConnect,
    /// Whether an impostor would be noticed.
    pub verifies: bool,
}

impl TlsParameters {
    /// Also gives the URL without them.
    pub fn take_from(url: &str) -> (Self, String) {
        // The driver ends the user and password at the first `@`, so a password may hold a `?`.
        let start = url.find('@').unwrap_or(0);
        let Some(mark) = url[start..].find('?').map(|at| start + at) else {
            return (Self::default(), url.to_owned());
        };
        let (mut given, mut others) = (Self::default(), Vec::new());
        for pair in url[mark + 1..].split('&') {
            let decoded = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
            match pair.split_once('=') {
                Some(("sslmode", value)) => given.mode = decoded(value),
                Some(("sslrootcert", value)) => given.roots = decoded(value).filter(|it| !it.is_empty()),
                _ => others.push(pair),
            }
        }
        (given, format!("{}?{}", &url[..mark], others.join("&")))
    }

    /// libpq uses no TLS on a Unix socket, whatever the mode.
    pub fn settle(self, is_unix_socket: bool) -> Result<Tls, String> {
        let mode = if is_unix_socket { Mode::Disable } else { self.mode()? };
        let trust = match self.roots.as_deref() {
            _ if mode == Mode::Disable => None,
            Some("system") => Some(Trust { roots: kwit_outbound::trusted_roots(), listed: Vec::new() }),
            Some(path) => Some(Trust::read(Path::new(path))?),
            None => usual_root_file().map(|path| Trust::read(&path)).transpose()?,
        };
        if trust.is_none() && mode >= Mode::VerifyCa {
            return Err(
                "this `sslmode` needs `sslrootcert`: the file with the server's CA, or `system` for a \
                        public one"
                    .to_owned(),
            );
        }
        let (provider, verifies) = (aws_lc_rs::default_provider(), trust.is_some() && mode >= Mode::Require);
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { trust, checks_name: mode == Mode::VerifyFull, algorithms };
        let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        let (first, fallback) = match mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        };
        Ok(Tls { first, fallback, connector: MakeRustlsConnect::new(config), verifies })
    }

    fn mode(&self) -> Result<Mode, String> {
        let trusts_system = self.roots.as_deref() == Some("system");
        let mode = match self.mode.as_deref() {
            None if trusts_system => Mode::VerifyFull,
            Some("disable") => Mode::Disable,
            Some("allow") => Mode::Allow,
            Some("prefer") | None => Mode::Prefer,
            Some("require") => Mode::Require,
            Some("verify-ca") => Mode::VerifyCa,
            Some("verify-full") => Mode::VerifyFull,
            Some(_) => {
                return Err("`sslmode` is disable, allow, prefer, require, verify-ca or verify-full".into());
            }
        };
        // Anybody can get a certificate from a public CA, so only its name proves anything.
        if trusts_system && mode != Mode::VerifyFull {
            return Err("`sslrootcert=system` goes with `sslmode=verify-full` alone".to_owned());
        }
        Ok(mode)
    }
}

fn usual_root_file() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists())
}

#[derive(Debug)]
struct Trust {
    roots: Arc<RootCertStore>,
    /// The file's certificates. A server's self-signed one may be among them.
    listed: Vec<CertificateDer<'static>>,
}

impl Trust {
    fn read(path: &Path) -> Result<Self, String> {
        let unusable = |cause: &dyn std::fmt::Display| format!("`sslrootcert` {}: {cause}", path.display());
        let file = std::fs::read(path).map_err(|error| unusable(&error))?;
        let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
        let listed: Vec<_> = CertificateDer::pem_slice_iter(file).flatten().collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(listed.iter().cloned());
        if roots.is_empty() {
            return Err(unusable(&"it holds no certificate in PEM"));
        }
        Ok(Self { roots: Arc::new(roots), listed })
    }
}

#[derive(Debug)]
struct Verifier {
    trust: Option<Trust>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(Trust { roots, listed }) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let own = parse(certificate)?;
        // PostgreSQL's manual makes self-signed certificates and ones of version 1. The rules of the web
        // refuse both kinds, and libpq takes them.
        if listed.contains(certificate) || own.version().0 == 0 {
            check_directly(&own, listed, now)?;
        } else {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, self.algorithms.all)?;
        }
        if self.checks_name && !has_only_common_name(&own, name) {
            verify_server_name(&ParsedCertificate::try_from(certificate).map_err(|_| WRONG_NAME)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = parse(certificate)?.public_key().raw.to_vec().into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

const WRONG_NAME: CertificateError = CertificateError::NotValidForName;

fn parse(der: &[u8]) -> Result<X509Certificate<'_>, CertificateError> {
    parse_x509_certificate(der).map(|(_, it)| it).map_err(|_| CertificateError::BadEncoding)
}

/// The certificate must be in date, and be one of `listed` or be signed by a CA among them.
fn check_directly(
    own: &X509Certificate<'_>,
    listed: &[CertificateDer<'_>],
    now: UnixTime,
) -> Result<(), CertificateError> {
    let now = ASN1Time::from_timestamp(now.as_secs() as i64).map_err(|_| CertificateError::Expired)?;
    let vouches = |it: &X509Certificate<'_>| {
        it.as_raw() == own.as_raw() || (it.is_ca() && own.verify_signature(Some(it.public_key())).is_ok())
    };
    let voucher =
        listed.iter().flat_map(|der| parse(der)).find(vouches).ok_or(CertificateError::UnknownIssuer)?;
    let is_in_date = [own, &voucher].iter().all(|it| it.validity().is_valid_at(now));
    if is_in_date { Ok(()) } else { Err(CertificateError::Expired) }
}

/// libpq goes by the common name of a certificate that has no alternative names.
fn has_only_common_name(own: &X509Certificate<'_>, name: &ServerName<'_>) -> bool {
    let common = own.subject().iter_common_name().next().and_then(|it| it.as_str().ok());
    matches!(own.subject_alternative_name(), Ok(None))
        && common.is_some_and(|it| it.eq_ignore_ascii_case(&name.to_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_are_taken_from_among_the_others() {
        let url = "postgres://kwit:a?sslmode=b@127.0.0.1/kwit?sslrootcert=%2Fa%20b.pem&connect_timeout=3&sslmode=allow";
        let (given, rest) = TlsParameters::take_from(url);
        assert_eq!((given.mode.as_deref(), given.roots.as_deref()), (Some("allow"), Some("/a b.pem")));
        assert_eq!(rest, "postgres://kwit:a?sslmode=b@127.0.0.1/kwit?connect_timeout=3");
    }

    #[test]
    fn a_mistake_is_named() {
        for (query, words) in [
            ("sslmode=verify_full", "verify-ca or verify-full"),
            ("sslmode=require&sslrootcert=system", "goes with"),
            ("sslmode=require&sslrootcert=missing.pem", "missing.pem"),
            ("sslmode=verify-ca&sslrootcert=Cargo.toml", "no certificate"),
        ] {
            let flaw =
                TlsParameters::take_from(&format!("postgres:///?{query}")).0.settle(false).err().unwrap();
            assert!(flaw.contains(words), "{flaw}");
        }
    }
}
