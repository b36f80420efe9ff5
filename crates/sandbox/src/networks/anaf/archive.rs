//! The ZIP that a download gives.

use std::io::{Cursor, Write};

use aws_lc_rs::digest;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use zip::write::SimpleFileOptions;

use crate::error::Result;
use crate::store::Tx;

/// The signature has the form of the Ministry's and a true digest, but no certificate behind it.
pub(super) fn seal(tx: &Tx, index: i64, content: &[u8]) -> Result<Vec<u8>> {
    let digest = STANDARD.encode(digest::digest(&digest::SHA256, content));
    let signature = format!(
        "<Signature xmlns=\"http://www.w3.org/2000/09/xmldsig#\"><SignedInfo><Reference>\
         <DigestMethod Algorithm=\"http://www.w3.org/2001/04/xmlenc#sha256\"/><DigestValue>{digest}</DigestValue>\
         </Reference></SignedInfo><SignatureValue>{}</SignatureValue>\
         <KeyInfo><KeyName>Sandbox: no legal effect</KeyName></KeyInfo></Signature>",
        STANDARD.encode(tx.derive(&digest))
    );
    let write = || -> std::io::Result<Vec<u8>> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (prefix, bytes) in [("", content), ("semnatura_", signature.as_bytes())] {
            zip.start_file(format!("{prefix}{index}.xml"), SimpleFileOptions::default())?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    };
    Ok(write()?)
}
