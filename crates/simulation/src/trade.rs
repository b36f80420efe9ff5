//! A seller and its buyer, as two clients, on each way that an invoice can arrive by.

use std::time::Duration;

use jiff::civil::Date;
use kwit_core::{ClientId, InvoiceId};
use kwit_engine::{
    ClientSettings, InboxFilter, IntakeOptions, NewCredential, Paging, ReceivedInvoice, SyncStatus,
    TenantScope,
};
use kwit_sandbox::{Network, Supply};
use serde_json::json;

use crate::{SELLER, World, fa3, french, peppol, romanian, token_credential};

const ALL: &TenantScope = &TenantScope::Operator;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Ksef,
    Anaf,
    FrPa,
    Peppyrus,
    Phoss,
    Mailbox,
}

impl Way {
    /// Kwit asks these for what has arrived, while phoss AP brings it.
    pub const FETCHED: [Self; 5] = [Self::Ksef, Self::Anaf, Self::FrPa, Self::Peppyrus, Self::Mailbox];

    /// Whether a buyer's answer is sent, and not only recorded.
    pub fn carries_answers(self) -> bool {
        matches!(self, Self::FrPa | Self::Peppyrus | Self::Phoss)
    }

    /// A valid invoice from the seller to the buyer.
    pub fn document(self, number: &str, issued: Date) -> String {
        match self {
            Self::Ksef => String::from_utf8(fa3(SELLER, number, issued)).unwrap(),
            Self::Anaf => romanian::invoice("9999999994", number, issued),
            Self::FrPa => String::from_utf8(french::invoice("999999998", number, issued)).unwrap(),
            Self::Peppyrus | Self::Phoss => peppol::bis("BE0999999922", number, issued),
            Self::Mailbox => peppol::xrechnung("DE999999995", number, issued),
        }
    }

    /// A reason that the network takes for a dispute and for a refusal.
    pub fn reason_code(self) -> Option<&'static str> {
        self.carries_answers().then_some(if self == Self::FrPa { "CALCUL_ERR" } else { "PRI" })
    }

    /// The seller's and the buyer's.
    fn credentials(self) -> [NewCredential; 2] {
        let at_access_point = |name: &str| {
            ["0999999922", "0888888895"].map(|id| {
                let fields = json!({"channel": "PEPPOL", "tax_id": format!("BE{id}"), "access_point": name,
                    "participant_id": format!("0208:{id}"), "api_key": format!("sandbox-{id}")});
                serde_json::from_value(fields).unwrap()
            })
        };
        match self {
            Self::Ksef => [SELLER, "1111111111"].map(token_credential),
            Self::Anaf => ["9999999994", "8888888886"].map(|cif| romanian::credential(cif, "sandbox")),
            Self::FrPa => ["999999998", "888888880"].map(french::credential),
            Self::Peppyrus => at_access_point("peppyrus"),
            Self::Phoss => at_access_point("phoss"),
            Self::Mailbox => {
                let mailbox = json!({"channel": "DE-XRECHNUNG", "tax_id": "DE888888884", "imap_host": "imap.example",
                    "imap_tls": "off", "imap_user": "rechnungen@einkauf.example", "imap_password": "hush"});
                [
                    peppol::credential("DE-XRECHNUNG", "DE999999995", &["mail"]),
                    serde_json::from_value(mailbox).unwrap(),
                ]
            }
        }
    }

    fn network(self) -> Network {
        match self {
            Self::Ksef => Network::KSEF,
            Self::Anaf => Network::ANAF,
            Self::FrPa => Network::FR_PA,
            Self::Peppyrus => Network::PEPPYRUS,
            Self::Phoss => Network::PHOSS,
            Self::Mailbox => Network::IMAP,
        }
    }
}

/// The clients `seller` and `buyer` of a world.
#[derive(Clone, Copy)]
pub struct Trade<'a> {
    pub world: &'a World,
    pub way: Way,
}

impl<'a> Trade<'a> {
    pub fn seller() -> ClientId {
        "seller".parse().unwrap()
    }

    pub fn buyer() -> ClientId {
        "buyer".parse().unwrap()
    }

    /// The buyer syncs. So does a seller on Peppol, since that is how answers reach it.
    pub async fn open(world: &'a World, way: Way) -> Self {
        let syncs = [matches!(way, Way::Peppyrus | Way::Phoss), true];
        for ((client, credential), sync) in
            [Self::seller(), Self::buyer()].into_iter().zip(way.credentials()).zip(syncs)
        {
            world.engine.clients(ALL).create(client.clone(), ClientSettings::default()).await.unwrap();
            let credential = NewCredential { client: Some(client), sync: Some(sync), ..credential };
            world.engine.credentials(ALL).put(None, credential).await.unwrap();
        }
        Self { world, way }
    }

    pub fn document(self, number: &str) -> String {
        self.way.document(number, self.world.today())
    }

    /// The seller hands an invoice to Kwit.
    pub async fn sell(self, number: &str) -> InvoiceId {
        let options = IntakeOptions { client: Some(Self::seller()), ..IntakeOptions::default() };
        self.world.hand_in(self.document(number).into(), options).await.unwrap().invoice.id
    }

    /// Other software sends `count` copies, spread evenly from `ago` until now. Each has its place for `{n}`.
    pub fn supply(self, document: String, count: u32, ago: Duration) {
        let (ago, every) = (ago.try_into().unwrap(), (ago / count).try_into().unwrap());
        self.world
            .sandbox
            .supply(&Supply { document, network: self.way.network(), count, ago, every })
            .unwrap();
    }

    /// The buyer's inbox, oldest first.
    pub async fn received(self) -> Vec<ReceivedInvoice> {
        let filter = InboxFilter { client: Some(Self::buyer()), ..InboxFilter::default() };
        let page = self.world.engine.inbox(ALL).list(filter, Paging::first(Paging::MAX_LIMIT)).await.unwrap();
        assert_eq!(page.next, None);
        page.items.into_iter().rev().collect()
    }

    /// Of the buyer.
    pub async fn sync_status(self) -> SyncStatus {
        let statuses = self.world.engine.inbox(ALL).sync_statuses(Some(Self::buyer()), Paging::default());
        statuses.await.unwrap().items.remove(0)
    }
}
