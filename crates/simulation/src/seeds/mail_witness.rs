//! Stands between a node and its mailer, so that the node can be struck on either side of a mail's final dot.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    EmailAddress,
    connector::Material,
    mail::{Mail, MailConnection, MailFault, Mailer},
};

use super::nodes::{Life, Point};

pub struct MailWitness {
    pub inner: Arc<dyn Mailer>,
    pub life: Arc<Life>,
}

struct Connection {
    inner: Box<dyn MailConnection>,
    life: Arc<Life>,
}

#[async_trait]
impl Mailer for MailWitness {
    fn default_sender(&self) -> Option<&EmailAddress> {
        self.inner.default_sender()
    }

    fn is_simulated(&self) -> bool {
        self.inner.is_simulated()
    }

    fn check_relay(&self, relay: &Material) -> Result<(), String> {
        self.inner.check_relay(relay)
    }

    async fn connect(
        &self,
        relay: Option<&Material>,
        from: &EmailAddress,
        now: Timestamp,
    ) -> Result<Box<dyn MailConnection>, MailFault> {
        Ok(Box::new(Connection {
            inner: self.inner.connect(relay, from, now).await?,
            life: self.life.clone(),
        }))
    }
}

impl Connection {
    async fn tempt_fate(&self, point: Point) {
        if self.life.is_struck(point) {
            tokio::task::yield_now().await;
        }
    }
}

#[async_trait]
impl MailConnection for Connection {
    async fn write(&mut self, mail: &Mail) -> Result<(), MailFault> {
        self.inner.write(mail).await?;
        self.tempt_fate(Point::Written).await;
        Ok(())
    }

    async fn finish(&mut self) -> Result<String, MailFault> {
        self.tempt_fate(Point::Cleared).await;
        let reply = self.inner.finish().await;
        self.tempt_fate(Point::Reported).await;
        reply
    }

    async fn quit(self: Box<Self>) {
        self.inner.quit().await;
    }
}
