<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
    xmlns="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100"
    xmlns:udt="urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100">
  <rsm:ExchangedDocumentContext>
    <BusinessProcessSpecifiedDocumentContextParameter><ID>B1</ID></BusinessProcessSpecifiedDocumentContextParameter>
    <GuidelineSpecifiedDocumentContextParameter><ID>urn:cen.eu:en16931:2017</ID></GuidelineSpecifiedDocumentContextParameter>
  </rsm:ExchangedDocumentContext>
  <rsm:ExchangedDocument>
    <ID>F-2026-4</ID>
    <TypeCode>380</TypeCode>
    <IssueDateTime><udt:DateTimeString format="102">20261222</udt:DateTimeString></IssueDateTime>
    <IncludedNote><Content>Frais de recouvrement : 40 €</Content><SubjectCode>PMT</SubjectCode></IncludedNote>
    <IncludedNote><Content>Pénalités : trois fois le taux légal</Content><SubjectCode>PMD</SubjectCode></IncludedNote>
    <IncludedNote><Content>Aucun escompte</Content><SubjectCode>AAB</SubjectCode></IncludedNote>
  </rsm:ExchangedDocument>
  <rsm:SupplyChainTradeTransaction>
    <IncludedSupplyChainTradeLineItem>
      <AssociatedDocumentLineDocument><LineID>1</LineID></AssociatedDocumentLineDocument>
      <SpecifiedTradeProduct><Name>Étagère</Name></SpecifiedTradeProduct>
      <SpecifiedLineTradeAgreement>
        <NetPriceProductTradePrice><ChargeAmount>50.00</ChargeAmount></NetPriceProductTradePrice>
      </SpecifiedLineTradeAgreement>
      <SpecifiedLineTradeDelivery><BilledQuantity unitCode="C62">3</BilledQuantity></SpecifiedLineTradeDelivery>
      <SpecifiedLineTradeSettlement>
        <ApplicableTradeTax><TypeCode>VAT</TypeCode><CategoryCode>S</CategoryCode><RateApplicablePercent>20</RateApplicablePercent></ApplicableTradeTax>
        <SpecifiedTradeSettlementLineMonetarySummation><LineTotalAmount>150.00</LineTotalAmount></SpecifiedTradeSettlementLineMonetarySummation>
      </SpecifiedLineTradeSettlement>
    </IncludedSupplyChainTradeLineItem>
    <ApplicableHeaderTradeAgreement>
      <SellerTradeParty>
        <Name>Exemple Meubles</Name>
        <SpecifiedLegalOrganization><ID schemeID="0002">000000018</ID></SpecifiedLegalOrganization>
        <PostalTradeAddress><PostcodeCode>69001</PostcodeCode><CityName>Lyon</CityName><CountryID>FR</CountryID></PostalTradeAddress>
        <URIUniversalCommunication><URIID schemeID="0225">000000018</URIID></URIUniversalCommunication>
        <SpecifiedTaxRegistration><ID schemeID="VA">FR66000000018</ID></SpecifiedTaxRegistration>
      </SellerTradeParty>
      <BuyerTradeParty>
        <Name>Exemple Bureaux</Name>
        <SpecifiedLegalOrganization><ID schemeID="0002">000000026</ID></SpecifiedLegalOrganization>
        <PostalTradeAddress><PostcodeCode>44000</PostcodeCode><CityName>Nantes</CityName><CountryID>FR</CountryID></PostalTradeAddress>
        <URIUniversalCommunication><URIID schemeID="0225">000000026</URIID></URIUniversalCommunication>
      </BuyerTradeParty>
    </ApplicableHeaderTradeAgreement>
    <ApplicableHeaderTradeDelivery>
      <ActualDeliverySupplyChainEvent>
        <OccurrenceDateTime><udt:DateTimeString format="102">20261218</udt:DateTimeString></OccurrenceDateTime>
      </ActualDeliverySupplyChainEvent>
    </ApplicableHeaderTradeDelivery>
    <ApplicableHeaderTradeSettlement>
      <InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
      <ApplicableTradeTax>
        <CalculatedAmount>30.00</CalculatedAmount>
        <TypeCode>VAT</TypeCode>
        <BasisAmount>150.00</BasisAmount>
        <CategoryCode>S</CategoryCode>
        <RateApplicablePercent>20</RateApplicablePercent>
      </ApplicableTradeTax>
      <SpecifiedTradePaymentTerms>
        <DueDateDateTime><udt:DateTimeString format="102">20270121</udt:DateTimeString></DueDateDateTime>
      </SpecifiedTradePaymentTerms>
      <SpecifiedTradeSettlementHeaderMonetarySummation>
        <LineTotalAmount>150.00</LineTotalAmount>
        <TaxBasisTotalAmount>150.00</TaxBasisTotalAmount>
        <TaxTotalAmount currencyID="EUR">30.00</TaxTotalAmount>
        <GrandTotalAmount>180.00</GrandTotalAmount>
        <DuePayableAmount>180.00</DuePayableAmount>
      </SpecifiedTradeSettlementHeaderMonetarySummation>
    </ApplicableHeaderTradeSettlement>
  </rsm:SupplyChainTradeTransaction>
</rsm:CrossIndustryInvoice>
