//! The envelope that tells the buyer's access point who an invoice is from and for.

use kwit_core::InvoiceId;
use quick_xml::escape::partial_escape;

use crate::peppol::{
    addressed::AddressedInvoice,
    lookup::{DOCUMENT_SCHEME, PARTICIPANT_SCHEME, PROCESS_SCHEME},
};

/// Its id and time come from the invoice's id, so every attempt carries the same bytes, and a
/// receiver that remembers ids knows a copy even under a new message id.
pub fn wrap(id: InvoiceId, addressed: &AddressedInvoice) -> Option<String> {
    let invoice = kwit_documents::decode_xml(&addressed.document).ok()?;
    let [sender, receiver, document_type, process, country] = [
        &addressed.sender,
        &addressed.receiver,
        &addressed.document_type,
        &addressed.process,
        &addressed.country,
    ]
    .map(partial_escape);
    let (standard, root) = document_type.split_once("##")?.0.rsplit_once("::")?;
    let (_, version) = document_type.rsplit_once("::")?;
    let created = id.made_at();
    Some(format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\
         <StandardBusinessDocument xmlns=\"http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader\">\
         <StandardBusinessDocumentHeader><HeaderVersion>1.0</HeaderVersion>\
         <Sender><Identifier Authority=\"{PARTICIPANT_SCHEME}\">{sender}</Identifier></Sender>\
         <Receiver><Identifier Authority=\"{PARTICIPANT_SCHEME}\">{receiver}</Identifier></Receiver>\
         <DocumentIdentification><Standard>{standard}</Standard><TypeVersion>{version}</TypeVersion>\
         <InstanceIdentifier>{id}</InstanceIdentifier><Type>{root}</Type>\
         <CreationDateAndTime>{created:.3}</CreationDateAndTime></DocumentIdentification><BusinessScope>\
         <Scope><Type>DOCUMENTID</Type><InstanceIdentifier>{document_type}</InstanceIdentifier>\
         <Identifier>{DOCUMENT_SCHEME}</Identifier></Scope>\
         <Scope><Type>PROCESSID</Type><InstanceIdentifier>{process}</InstanceIdentifier>\
         <Identifier>{PROCESS_SCHEME}</Identifier></Scope>\
         <Scope><Type>COUNTRY_C1</Type><InstanceIdentifier>{country}</InstanceIdentifier></Scope>\
         </BusinessScope></StandardBusinessDocumentHeader>{invoice}</StandardBusinessDocument>"
    ))
}
