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
		<DaneKontaktowe>
			<Email>faktury@sprzedawca.example</Email>
		</DaneKontaktowe>
	</Podmiot1>
	<Podmiot2>
		<DaneIdentyfikacyjne>
			<NIP>1111111111</NIP>
			<Nazwa>Gmina Przykładowa</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>PL</KodKraju>
			<AdresL1>Rynek 1</AdresL1>
			<AdresL2>99-001 Przykładowo</AdresL2>
		</Adres>
		<NrKlienta>K-204</NrKlienta>
		<JST>1</JST>
		<GV>2</GV>
	</Podmiot2>
	<Podmiot3>
		<DaneIdentyfikacyjne>
			<IDWew>1111111111-00000</IDWew>
			<Nazwa>Przykładowa Szkoła Podstawowa</Nazwa>
		</DaneIdentyfikacyjne>
		<Adres>
			<KodKraju>PL</KodKraju>
			<AdresL1>ul. Szkolna 7</AdresL1>
			<AdresL2>99-001 Przykładowo</AdresL2>
		</Adres>
		<Rola>8</Rola>
	</Podmiot3>
	<Fa>
		<KodWaluty>PLN</KodWaluty>
		<P_1>2026-12-09</P_1>
		<P_1M>Warszawa</P_1M>
		<P_2>FV/112/2026</P_2>
		<WZ>WZ/311/2026</WZ>
		<P_13_1>2440.00</P_13_1>
		<P_14_1>561.20</P_14_1>
		<P_15>3001.20</P_15>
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
		<DodatkowyOpis>
			<Klucz>Uwagi</Klucz>
			<Wartosc>Dostawa do sali 12.</Wartosc>
		</DodatkowyOpis>
		<DodatkowyOpis>
			<Klucz>Warunki płatności</Klucz>
			<Wartosc>21 dni od wystawienia</Wartosc>
		</DodatkowyOpis>
		<DodatkowyOpis>
			<NrWiersza>1</NrWiersza>
			<Klucz>Opis</Klucz>
			<Wartosc>Biała, 200 × 100 cm</Wartosc>
		</DodatkowyOpis>
		<DodatkowyOpis>
			<NrWiersza>1</NrWiersza>
			<Klucz>Gwarancja</Klucz>
			<Wartosc>5 lat</Wartosc>
		</DodatkowyOpis>
		<FaWiersz>
			<NrWierszaFa>1</NrWierszaFa>
			<P_7>Tablica szkolna</P_7>
			<P_8A>szt.</P_8A>
			<P_8B>4</P_8B>
			<P_9A>610.00</P_9A>
			<P_11>2440.00</P_11>
			<P_12>23</P_12>
		</FaWiersz>
		<Rozliczenie>
			<Obciazenia>
				<Kwota>100.00</Kwota>
				<Powod>Kaucja za palety</Powod>
			</Obciazenia>
			<SumaObciazen>100.00</SumaObciazen>
			<DoZaplaty>3101.20</DoZaplaty>
		</Rozliczenie>
		<Platnosc>
			<TerminPlatnosci>
				<Termin>2026-12-30</Termin>
			</TerminPlatnosci>
			<FormaPlatnosci>6</FormaPlatnosci>
			<RachunekBankowy>
				<NrRB>PL73111111111111111111111111</NrRB>
				<NazwaBanku>Przykładowy Bank S.A.</NazwaBanku>
			</RachunekBankowy>
		</Platnosc>
		<WarunkiTransakcji>
			<Zamowienia>
				<DataZamowienia>2026-11-20</DataZamowienia>
				<NrZamowienia>Z/88/2026</NrZamowienia>
			</Zamowienia>
		</WarunkiTransakcji>
	</Fa>
	<Stopka>
		<Informacje>
			<StopkaFaktury>Kapitał zakładowy: 50 000 zł</StopkaFaktury>
		</Informacje>
		<Rejestry>
			<KRS>0000000000</KRS>
			<REGON>000000000</REGON>
		</Rejestry>
	</Stopka>
</Faktura>
