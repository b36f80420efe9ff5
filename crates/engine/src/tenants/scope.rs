//! The walls between clients.

use kwit_core::ClientId;
use kwit_store::{AddedBy, ApiKey};

use crate::{Error, Result};

/// Whose objects a caller may touch.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum TenantScope {
    /// Every client's objects. The command line has this scope too.
    Operator,
    Client(ClientId),
}

impl TenantScope {
    pub fn of(key: &ApiKey) -> Self {
        key.client.clone().map_or(Self::Operator, Self::Client)
    }

    pub fn covers(&self, client: &ClientId) -> bool {
        match self {
            Self::Operator => true,
            Self::Client(own) => own == client,
        }
    }

    /// The client that a list is narrowed to, if any. Naming another's is refused in the same
    /// words whether or not it exists.
    pub fn narrow(&self, named: Option<ClientId>) -> Result<Option<ClientId>> {
        match (self, named) {
            (Self::Operator, named) => Ok(named),
            (Self::Client(own), Some(other)) if *own != other => {
                Err(Error::Forbidden("This key is bound to another client."))
            }
            (Self::Client(own), _) => Ok(Some(own.clone())),
        }
    }

    /// The client that a new object belongs to.
    pub fn owner(&self, named: Option<ClientId>) -> Result<ClientId> {
        Ok(self.narrow(named)?.unwrap_or_else(ClientId::local))
    }

    /// Whose share of the node a request uses: the key's client, or else the one that the operator names.
    #[must_use]
    pub fn acting_for(&self, named: Option<&ClientId>) -> Self {
        match (self, named) {
            (Self::Operator, Some(client)) => Self::Client(client.clone()),
            _ => self.clone(),
        }
    }

    pub(crate) fn added_by(&self) -> AddedBy {
        match self {
            Self::Operator => AddedBy::Operator,
            Self::Client(_) => AddedBy::Client,
        }
    }

    pub fn require_operator(&self) -> Result<()> {
        match self {
            Self::Operator => Ok(()),
            Self::Client(_) => {
                Err(Error::Forbidden("This needs the operator's key, which is bound to no client."))
            }
        }
    }
}
