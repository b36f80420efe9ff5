//! Sessions: a token that stands in for an API key in a browser, for a working day.

use std::time::Duration;

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use kwit_core::{ClientId, Id, Secret, Sha256, waits::after};
use kwit_store::ApiKey;

use crate::{Engine, Error, Result};

const LIFETIME: Duration = Duration::from_secs(12 * 3600);

impl Engine {
    /// A new session's token, which is random and so says nothing of the key.
    pub async fn open_session(&self, key: &ApiKey) -> Result<Secret<String>> {
        let mut bytes = [0; 32];
        aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::Internal("the system gave no random bytes"))?;
        let token = URL_SAFE_NO_PAD.encode(bytes);
        let (hash, key) = (Sha256::of(token.as_bytes()), key.id);
        self.write(move |_, tx| Ok(tx.add_session(hash, key, after(tx.now(), LIFETIME))?)).await?;
        Ok(Secret::new(token))
    }

    /// `None` once the session has expired or been closed, or its key is no longer usable.
    pub async fn session(&self, token: &str) -> Result<Option<ApiKey>> {
        let hash = Sha256::of(token.as_bytes());
        self.read(move |_, tx| Ok(tx.session_key(hash)?)).await
    }

    /// The client whose being disabled keeps this key from opening a session.
    pub async fn disabled_client_of_key(&self, key: &str) -> Result<Option<ClientId>> {
        let hash = Sha256::of(key.as_bytes());
        self.read(move |_, tx| Ok(tx.disabled_client_of_key(hash)?)).await
    }

    /// A name for one copy of a form, for [`Engine::is_first_use`].
    pub fn new_form_id(&self) -> Id {
        Id::new(self.now(), &*self.random)
    }

    /// True only once for each form, on any node, for as long as its session can last.
    pub async fn is_first_use(&self, form: Id) -> Result<bool> {
        self.write(move |_, tx| Ok(tx.count_occurrence(&format!("form {form}"), LIFETIME)? == 1)).await
    }

    pub async fn close_session(&self, token: &str) -> Result<()> {
        let hash = Sha256::of(token.as_bytes());
        self.write(move |_, tx| Ok(tx.remove_session(hash)?)).await
    }
}
