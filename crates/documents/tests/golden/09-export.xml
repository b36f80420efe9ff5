<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
	<Naglowek>
		<KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
		<WariantFormularza>3</WariantFormularza>
		<DataWytworzeniaFa>2026-12-23T12:00:00Z</DataWytworzeniaFa>
		<SystemInfo>Kwit</SystemInfo>
	</Naglowek>
	<Podmiot1>
		<NrEORI>PL999999999900000</NrEORI>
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
			<KodKraju>US</KodKraju>
			<NrID>00-0000000</NrID>
			<Nazwa>Example Imports Inc.</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>US</KodKraju>
			<AdresL1>100 Example Street</AdresL1>
			<AdresL2>10001 New York NY</AdresL2>
		</Adres>
		<JST>2</JST>
		<GV>2</GV>
	</Podmiot2>
	<Fa>
		<KodWaluty>USD</KodWaluty>
		<P_1>2026-12-07</P_1>
		<P_2>FV/109/2026</P_2>
		<P_13_6_3>3800.00</P_13_6_3>
		<P_15>3800.00</P_15>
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
			<P_7>Office chair</P_7>
			<P_8A>pcs</P_8A>
			<P_8B>40</P_8B>
			<P_9A>95.00</P_9A>
			<P_11>3800.00</P_11>
			<P_12>0 EX</P_12>
		</FaWiersz>
		<WarunkiTransakcji>
			<WarunkiDostawy>FCA Warszawa</WarunkiDostawy>
		</WarunkiTransakcji>
	</Fa>
</Faktura>
