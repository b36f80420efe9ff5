//! Opening a PKCS#8 key that has a password.

use cbc::cipher::{BlockModeDecrypt, KeyIvInit, block_padding::Pkcs7};
use pkcs8::{ObjectIdentifier, der::Decode};
use pkcs12::{
    kdf::{Pkcs12KeyType, derive_key_utf8},
    pbe_params::{EncryptedPrivateKeyInfo, Pkcs12PbeParams},
};

use super::spellings;

/// What Java's and Windows's older tools write. The `pkcs8` crate knows only the newer schemes.
const SHA1_AND_3DES: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.12.1.3");
const PBES2: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.5.13");
const MOST_ROUNDS: i32 = 2_000_000;

/// The key in the clear. One that is not encrypted comes back as it is.
pub(super) fn open(der: Vec<u8>, password: Option<&str>) -> Result<Vec<u8>, String> {
    let Ok(info) = EncryptedPrivateKeyInfo::from_der(&der) else { return Ok(der) };
    let scheme = info.encryption_algorithm.oid;
    let mut passwords = spellings(password.ok_or("the private key is encrypted, and no password was given")?);
    let plain = match pkcs8::EncryptedPrivateKeyInfoRef::try_from(&der[..]) {
        Ok(key) if scheme == PBES2 => {
            passwords.find_map(|it| Some(key.decrypt(it).ok()?.as_bytes().to_vec()))
        }
        _ if scheme == SHA1_AND_3DES => passwords.find_map(|it| with_3des(&info, it)),
        _ => {
            return Err(format!(
                "the private key is encrypted in a way that Kwit cannot open ({scheme}); convert it with \
                 `openssl pkcs8 -topk8 -in old.key -out new.key`"
            ));
        }
    };
    plain.ok_or_else(|| "the password does not open the private key".to_owned())
}

fn with_3des(info: &EncryptedPrivateKeyInfo, password: &str) -> Option<Vec<u8>> {
    let Pkcs12PbeParams { salt, iterations } =
        info.encryption_algorithm.parameters.as_ref()?.decode_as().ok()?;
    let rounds = Some(iterations).filter(|it| (1..=MOST_ROUNDS).contains(it))?;
    let derive =
        |part, length| derive_key_utf8::<sha1::Sha1>(password, salt.as_bytes(), part, rounds, length).ok();
    let (key, iv) = (derive(Pkcs12KeyType::EncryptionKey, 24)?, derive(Pkcs12KeyType::Iv, 8)?);
    let cipher = cbc::Decryptor::<des::TdesEde3>::new_from_slices(&key, &iv).ok()?;
    let plain = cipher.decrypt_padded_vec::<Pkcs7>(info.encrypted_data.as_bytes()).ok()?;
    // The padding also fits under one wrong password in 256.
    pkcs8::PrivateKeyInfoRef::try_from(&plain[..]).is_ok().then_some(plain)
}
