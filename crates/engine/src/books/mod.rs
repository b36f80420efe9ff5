//! Closing a client's month: its `register`s of sales and purchases, and the `month_end` report on whether
//! all is filed. Both say what is `left_out`. Kwit supplies figures and evidence, and writes no return.

mod left_out;
mod month_end;
mod register;

use kwit_core::{ClientId, Month};
use kwit_store::{ClientMonth, Paging};

pub use self::{
    left_out::{Omissions, Unfetched},
    month_end::{
        Acceptance, FiledElsewhere, FilingsCheck, MonthEnd, MonthEndCounts, NumberGap, Undelivered,
        UndeliveredKind,
    },
    register::{
        Apart, Origin, RateSums, RegisterBreakdown, RegisterEntry, RegisterPage, RegisterQuery,
        RegisterTotals, Sums,
    },
};
use crate::{Engine, Error, Result, TenantScope};

/// A tenant's registers and month-end reports.
#[derive(Clone, Copy)]
pub struct Books<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn books<'a>(&'a self, tenant: &'a TenantScope) -> Books<'a> {
        Books { engine: self, tenant }
    }
}

impl Books<'_> {
    /// An office that forgot to name its client would otherwise get `local`'s empty month.
    async fn month_of(self, named: Option<ClientId>, month: Month) -> Result<ClientMonth> {
        let named = self.tenant.narrow(named)?;
        let client = self.engine.read(move |_, tx| match named {
            Some(name) => tx.client(&name)?.map(|it| it.name).ok_or(Error::UnknownClient(name)),
            None if tx.clients(None, &Paging::first(1))?.next.is_none() => Ok(ClientId::local()),
            None => {
                Err(Error::invalid("client-required", "There are several clients. Name one as `client`."))
            }
        });
        Ok(ClientMonth { client: client.await?, month })
    }
}
