//! A client's logo.

use kwit_core::ClientId;
use kwit_pdf::Logo;
use kwit_store::Client;

use super::{Clients, clients::find};
use crate::{Error, Result};

impl Clients<'_> {
    /// Sets the logo on the client's PDFs from now on, or removes it.
    pub async fn set_logo(self, name: ClientId, file: Option<bytes::Bytes>) -> Result<Client> {
        let tenant = self.tenant.clone();
        self.get(name.clone()).await?;
        let logo = match file {
            Some(file) => Some(self.engine.on_file(&name, file, Logo::read).await?),
            None => None,
        };
        let logo = logo.transpose().map_err(|why| Error::invalid("invalid-logo", why.to_string()))?;
        let saved = self.engine.write(move |_, tx| {
            tx.lock_client(&name)?;
            tx.check_not_erased(&name)?;
            tx.save_logo(&name, logo.as_ref().map(Logo::bytes))?;
            find(tx, &tenant, &name)
        });
        saved.await
    }

    pub async fn logo(self, name: ClientId) -> Result<Logo> {
        let (tenant, client) = (self.tenant.clone(), name.clone());
        let stored = self.engine.read(move |_, tx| {
            let found = find(tx, &tenant, &client)?;
            Ok(tx.logo(&found.name)?)
        });
        let stored = stored.await?.ok_or(Error::NotFound("logo"))?;
        self.engine.on_file(&name, stored.into(), Logo::read).await?.map_err(|_| Error::NotFound("logo"))
    }
}
