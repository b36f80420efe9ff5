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
		<KodWaluty>PLN</KodWaluty>
		<P_1>2026-12-15</P_1>
		<P_2>FR/101/2026</P_2>
		<P_6>2026-12-14</P_6>
		<P_13_1>14000.00</P_13_1>
		<P_14_1>3220.00</P_14_1>
		<P_13_2>3500.00</P_13_2>
		<P_14_2>280.00</P_14_2>
		<P_15>21000.00</P_15>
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
		<RodzajFaktury>ROZ</RodzajFaktury>
		<FakturaZaliczkowa>
			<NrKSeFFaZaliczkowej>9999999999-20261222-00000000000E-6E</NrKSeFFaZaliczkowej>
		</FakturaZaliczkowa>
		<FaWiersz>
			<NrWierszaFa>1</NrWierszaFa>
			<P_7>Zabudowa meblowa</P_7>
			<P_8A>kpl.</P_8A>
			<P_8B>1</P_8B>
			<P_9A>20000.00</P_9A>
			<P_11>20000.00</P_11>
			<P_12>23</P_12>
		</FaWiersz>
		<FaWiersz>
			<NrWierszaFa>2</NrWierszaFa>
			<P_7>Montaż w budynku mieszkalnym</P_7>
			<P_8A>usł.</P_8A>
			<P_8B>1</P_8B>
			<P_9A>5000.00</P_9A>
			<P_11>5000.00</P_11>
			<P_12>8</P_12>
		</FaWiersz>
		<Platnosc>
			<TerminPlatnosci>
				<Termin>2026-12-29</Termin>
			</TerminPlatnosci>
			<FormaPlatnosci>6</FormaPlatnosci>
			<RachunekBankowy>
				<NrRB>PL73111111111111111111111111</NrRB>
				<NazwaBanku>Przykładowy Bank S.A.</NazwaBanku>
			</RachunekBankowy>
		</Platnosc>
	</Fa>
</Faktura>
