//! Whose certificates Kwit trusts.

use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore, crypto::aws_lc_rs};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

/// The system's roots, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`. They are loaded on first use,
/// since that is slow.
pub fn trusted_roots() -> Arc<RootCertStore> {
    static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(load_native_certs().certs);
        // With either variable set, that gives only what they name. A private CA would then cut Kwit off
        // from every network.
        if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| std::env::var_os(name).is_some()) {
            for folder in openssl_probe::candidate_cert_dirs() {
                roots.add_parsable_certificates(load_certs_from_paths(None, Some(folder)).certs);
            }
        }
        Arc::new(roots)
    });
    ROOTS.clone()
}

/// Whether the file, as `SSL_CERT_FILE`, would add any.
pub fn has_certificates(file: &std::path::Path) -> bool {
    !load_certs_from_paths(Some(file), None).certs.is_empty()
}

/// Checks a server's name, and its certificate against [`trusted_roots`].
pub fn tls_config() -> Result<ClientConfig, rustls::Error> {
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(trusted_roots())
        .with_no_client_auth())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variable is read once, and for the whole process, so the test runs itself again with it set.
    #[test]
    fn a_private_ca_does_not_push_the_systems_roots_out() {
        let count = trusted_roots().len();
        if let Ok(before) = std::env::var("ROOTS_BEFORE") {
            return assert_eq!(count > 0, before != "0");
        }
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg("a_private_ca_does_not").env("ROOTS_BEFORE", count.to_string());
        assert!(
            again
                .env("SSL_CERT_FILE", "Cargo.toml")
                .env_remove("SSL_CERT_DIR")
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}
