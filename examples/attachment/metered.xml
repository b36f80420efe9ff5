<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
  <Naglowek>
    <KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
    <WariantFormularza>3</WariantFormularza>
    <DataWytworzeniaFa>2026-12-23T09:30:00Z</DataWytworzeniaFa>
  </Naglowek>
  <Podmiot1>
    <DaneIdentyfikacyjne>
      <NIP>9999999999</NIP>
      <Nazwa>Przykładowa Palarnia Kawy sp. z o.o.</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>ul. Zmyślona 12</AdresL1>
      <AdresL2>90-001 Łódź</AdresL2>
    </Adres>
  </Podmiot1>
  <Podmiot2>
    <DaneIdentyfikacyjne>
      <NIP>2222222222</NIP>
      <Nazwa>Hotel Wymyślony S.A.</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>al. Próbna 40</AdresL1>
      <AdresL2>30-001 Kraków</AdresL2>
    </Adres>
    <JST>2</JST>
    <GV>2</GV>
  </Podmiot2>
  <Fa>
    <KodWaluty>PLN</KodWaluty>
    <P_1>2026-12-23</P_1>
    <P_2>FV/104/12/2026</P_2>
    <P_13_1>600.00</P_13_1>
    <P_14_1>138.00</P_14_1>
    <P_15>738.00</P_15>
    <Adnotacje>
      <P_16>2</P_16>
      <P_17>2</P_17>
      <P_18>2</P_18>
      <P_18A>2</P_18A>
      <Zwolnienie><P_19N>1</P_19N></Zwolnienie>
      <NoweSrodkiTransportu><P_22N>1</P_22N></NoweSrodkiTransportu>
      <P_23>2</P_23>
      <PMarzy><P_PMarzyN>1</P_PMarzyN></PMarzy>
    </Adnotacje>
    <RodzajFaktury>VAT</RodzajFaktury>
    <FaWiersz>
      <NrWierszaFa>1</NrWierszaFa>
      <P_7>Najem ekspresów według liczników</P_7>
      <P_8A>porcja</P_8A>
      <P_8B>1500</P_8B>
      <P_9A>0.40</P_9A>
      <P_11>600.00</P_11>
      <P_12>23</P_12>
    </FaWiersz>
    <Platnosc>
      <TerminPlatnosci><Termin>2027-01-07</Termin></TerminPlatnosci>
      <FormaPlatnosci>6</FormaPlatnosci>
    </Platnosc>
  </Fa>
  <Zalacznik>
    <BlokDanych>
      <ZNaglowek>Odczyty liczników</ZNaglowek>
      <MetaDane>
        <ZKlucz>Umowa</ZKlucz>
        <ZWartosc>N/7/2026</ZWartosc>
      </MetaDane>
      <Tabela>
        <TNaglowek>
          <Kol Typ="txt"><NKom>Ekspres</NKom></Kol>
          <Kol Typ="date"><NKom>Dzień odczytu</NKom></Kol>
          <Kol Typ="int"><NKom>Porcje</NKom></Kol>
        </TNaglowek>
        <Wiersz><WKom>Recepcja</WKom><WKom>2026-12-21</WKom><WKom>420</WKom></Wiersz>
        <Wiersz><WKom>Restauracja</WKom><WKom>2026-12-21</WKom><WKom>1080</WKom></Wiersz>
        <Suma><SKom>Razem</SKom><SKom/><SKom>1500</SKom></Suma>
      </Tabela>
    </BlokDanych>
  </Zalacznik>
</Faktura>
