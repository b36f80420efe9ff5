<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
	<Naglowek>
		<KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
		<WariantFormularza>3</WariantFormularza>
		<DataWytworzeniaFa>2026-12-23T12:00:00Z</DataWytworzeniaFa>
		<SystemInfo>Kwit</SystemInfo>
	</Naglowek>
	<Podmiot1>
		<DaneIdentyfikacyjne>
			<NIP>9999999999</NIP>
			<Nazwa>Przykładowy Sprzedawca sp. z o.o.</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>PL</KodKraju>
			<AdresL1>ul. Przykładowa 1</AdresL1>
			<AdresL2>00-001 Warszawa</AdresL2>
		</Adres>
	</Podmiot1>
	<Podmiot2>
		<DaneIdentyfikacyjne>
			<BrakID>1</BrakID>
			<Nazwa>Przykładowy Konsument</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>PL</KodKraju>
			<AdresL1>ul. Testowa 3 m. 4</AdresL1>
			<AdresL2>80-001 Gdańsk</AdresL2>
		</Adres>
		<JST>2</JST>
		<GV>2</GV>
	</Podmiot2>
	<Fa>
		<KodWaluty>PLN</KodWaluty>
		<P_1>2026-12-18</P_1>
		<P_2>KOR/102/2026</P_2>
		<P_13_1>-10.56</P_13_1>
		<P_14_1>-2.43</P_14_1>
		<P_15>-12.99</P_15>
		<Adnotacje>
			<P_16>2</P_16>
			<P_17>2</P_17>
			<P_18>2</P_18>
			<P_18A>2</P_18A>
			<Zwolnienie>
				<P_19N>1</P_19N>
			</Zwolnienie>
			<NoweSrodkiTransportu>
				<P_22N>1</P_22N>
			</NoweSrodkiTransportu>
			<P_23>2</P_23>
			<PMarzy>
				<P_PMarzyN>1</P_PMarzyN>
			</PMarzy>
		</Adnotacje>
		<RodzajFaktury>KOR</RodzajFaktury>
		<PrzyczynaKorekty>Zwrot towaru</PrzyczynaKorekty>
		<DaneFaKorygowanej>
			<DataWystFaKorygowanej>2026-12-01</DataWystFaKorygowanej>
			<NrFaKorygowanej>FV/102/2026</NrFaKorygowanej>
			<NrKSeF>1</NrKSeF>
			<NrKSeFFaKorygowanej>9999999999-20261222-000000000001-25</NrKSeFFaKorygowanej>
		</DaneFaKorygowanej>
		<FaWiersz>
			<NrWierszaFa>1</NrWierszaFa>
			<P_7>Żarówka</P_7>
			<P_8A>szt.</P_8A>
			<P_8B>-1</P_8B>
			<P_9B>12.99</P_9B>
			<P_11A>-12.99</P_11A>
			<P_12>23</P_12>
		</FaWiersz>
	</Fa>
</Faktura>
