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
			<AdresL1>ul. Próbna 2</AdresL1>
			<AdresL2>30-001 Kraków</AdresL2>
		</Adres>
		<JST>2</JST>
		<GV>2</GV>
	</Podmiot2>
	<Fa>
		<KodWaluty>EUR</KodWaluty>
		<P_1>2026-12-03</P_1>
		<P_2>FV/105/2026</P_2>
		<OkresFa>
			<P_6_Od>2026-11-01</P_6_Od>
			<P_6_Do>2026-11-30</P_6_Do>
		</OkresFa>
		<P_13_1>1214.10</P_13_1>
		<P_14_1>279.24</P_14_1>
		<P_14_1W>1187.80</P_14_1W>
		<P_15>1493.34</P_15>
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
		<RodzajFaktury>VAT</RodzajFaktury>
		<FaWiersz>
			<NrWierszaFa>1</NrWierszaFa>
			<P_7>Najem biura</P_7>
			<P_8A>m²</P_8A>
			<P_8B>85.5</P_8B>
			<P_9A>14.20</P_9A>
			<P_11>1214.10</P_11>
			<P_12>23</P_12>
			<KursWaluty>4.2537</KursWaluty>
		</FaWiersz>
		<Platnosc>
			<TerminPlatnosci>
				<Termin>2026-12-17</Termin>
			</TerminPlatnosci>
			<FormaPlatnosci>6</FormaPlatnosci>
		</Platnosc>
		<WarunkiTransakcji>
			<Umowy>
				<DataUmowy>2025-06-02</DataUmowy>
				<NrUmowy>N/7/2025</NrUmowy>
			</Umowy>
		</WarunkiTransakcji>
	</Fa>
</Faktura>
