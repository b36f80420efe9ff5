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
			<NIP>1111111111</NIP>
			<Nazwa>Przykładowy Nabywca S.A.</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>PL</KodKraju>
			<AdresL1>ul. Próbna 20</AdresL1>
			<AdresL2>30-001 Kraków</AdresL2>
		</Adres>
		<IDNabywcy>1</IDNabywcy>
		<JST>2</JST>
		<GV>2</GV>
	</Podmiot2>
	<Fa>
		<KodWaluty>PLN</KodWaluty>
		<P_1>2026-12-21</P_1>
		<P_2>KOR/103/2026</P_2>
		<P_15>0.00</P_15>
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
		<PrzyczynaKorekty>Błędny adres nabywcy</PrzyczynaKorekty>
		<DaneFaKorygowanej>
			<DataWystFaKorygowanej>2026-12-02</DataWystFaKorygowanej>
			<NrFaKorygowanej>FV/103/2026</NrFaKorygowanej>
			<NrKSeF>1</NrKSeF>
			<NrKSeFFaKorygowanej>9999999999-20261222-000000000002-2C</NrKSeFFaKorygowanej>
		</DaneFaKorygowanej>
		<Podmiot2K>
			<DaneIdentyfikacyjne>
				<NIP>1111111111</NIP>
				<Nazwa>Przykładowy Nabywca S.A.</Nazwa>
			</DaneIdentyfikacyjne>
			<Adres>
				<KodKraju>PL</KodKraju>
				<AdresL1>ul. Próbna 2</AdresL1>
				<AdresL2>30-001 Kraków</AdresL2>
			</Adres>
			<IDNabywcy>1</IDNabywcy>
		</Podmiot2K>
	</Fa>
</Faktura>
