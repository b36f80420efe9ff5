<?xml version="1.0" encoding="UTF-8"?>
<StandardBusinessDocument xmlns="http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader">
  <StandardBusinessDocumentHeader>
    <HeaderVersion>1.0</HeaderVersion>
    <Sender><Identifier Authority="iso6523-actorid-upis">0208:0999999922</Identifier></Sender>
    <Receiver><Identifier Authority="iso6523-actorid-upis">0208:0888888895</Identifier></Receiver>
    <DocumentIdentification>
      <InstanceIdentifier>0a1b2c3d-0000-4000-8000-000000000001</InstanceIdentifier>
    </DocumentIdentification>
  </StandardBusinessDocumentHeader>
  <Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
    <!-- The supplier's invoice stands here. -->
  </Invoice>
</StandardBusinessDocument>
