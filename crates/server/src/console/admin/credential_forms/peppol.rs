//! The forms of Peppol and XRechnung, which share their access points.

use kwit_core::Channel;

use super::{ChannelForm, Field, Kind, Way, field};

pub const SELLER: Field =
    field("tax_id", Kind::Text, "Seller's VAT id", "With its country, as on the invoices: DE123456789.");

const PEPPYRUS: Field = field("access_point", Kind::Fixed("peppyrus"), "", "");
const PEPPYRUS_KEY: Field = field("api_key", Kind::Secret, "API key", "From your account at Peppyrus.");
const PHOSS: Field = field("access_point", Kind::Fixed("phoss"), "", "");
const PHOSS_KEY: Field =
    field("api_key", Kind::Secret, "API token", "Of the access point in the setting peppol.phoss_url.");
const OWN: Field = field("access_point", Kind::Fixed("own"), "", "");
const PKCS12: Field =
    field("pkcs12", Kind::BinaryFile, "Access point's certificate", "The .p12 file from OpenPeppol.");
const PKCS12_PASSWORD: Field = field("password", Kind::Secret, "File's password", "");

const HOST: Field = field("smtp_host", Kind::Text, "Mail relay", "Such as smtp.example.com.");
const PORT: Field = field("smtp_port", Kind::Text, "Port", "587 if left empty; 465 also works.");
const USER: Field = field("smtp_user", Kind::Text, "User name", "");
const PASSWORD: Field = field("smtp_password", Kind::Secret, "Password", "");
const FROM: Field =
    field("mail_from", Kind::Text, "Sender's address", "Bounces go here, so someone must read it.");

pub const PEPPOL: ChannelForm = ChannelForm {
    channel: Channel::Peppol,
    taxpayer: SELLER,
    ways: &[
        Way { id: "peppyrus", name: "Peppyrus, a hosted access point", fields: &[PEPPYRUS, PEPPYRUS_KEY] },
        Way { id: "phoss", name: "A phoss AP that you run", fields: &[PHOSS, PHOSS_KEY] },
        Way {
            id: "own",
            name: "Directly, as a certified access point",
            fields: &[OWN, PKCS12, PKCS12_PASSWORD],
        },
    ],
    extras: &[],
};

pub const XRECHNUNG: ChannelForm = ChannelForm {
    channel: Channel::DeXrechnung,
    taxpayer: SELLER,
    ways: &[
        Way { id: "mail", name: "By e-mail", fields: &[HOST, PORT, USER, PASSWORD, FROM] },
        Way {
            id: "peppyrus",
            name: "By Peppol through Peppyrus, and by e-mail if you name a relay",
            fields: &[PEPPYRUS, PEPPYRUS_KEY, HOST, PORT, USER, PASSWORD, FROM],
        },
        Way {
            id: "phoss",
            name: "By Peppol through your phoss AP, and by e-mail if you name a relay",
            fields: &[PHOSS, PHOSS_KEY, HOST, PORT, USER, PASSWORD, FROM],
        },
        Way {
            id: "own",
            name: "By Peppol as a certified access point, and by e-mail if you name a relay",
            fields: &[OWN, PKCS12, PKCS12_PASSWORD, HOST, PORT, USER, PASSWORD, FROM],
        },
    ],
    extras: &[
        field(
            "participant_id",
            Kind::Text,
            "Seller's Peppol address",
            "For invoices that give only a mail address for the seller: 9930:DE123456789.",
        ),
        field(
            "portal_email",
            Kind::Text,
            "Federal portal's mailbox",
            "Takes the invoices for federal buyers when there is no access point.",
        ),
        field("smtp_tls", Kind::Text, "Relay's TLS", "starttls, tls or, on this machine, off."),
    ],
};
