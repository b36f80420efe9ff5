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
		<P_1>2026-12-11</P_1>
		<P_2>KZ/101/2026</P_2>
		<P_6>2026-12-09</P_6>
		<P_13_1>-666.67</P_13_1>
		<P_14_1>-153.33</P_14_1>
		<P_13_2>-166.67</P_13_2>
		<P_14_2>-13.33</P_14_2>
		<P_15>-1000.00</P_15>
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
		<RodzajFaktury>KOR_ZAL</RodzajFaktury>
		<PrzyczynaKorekty>Zwrot części zaliczki</PrzyczynaKorekty>
		<DaneFaKorygowanej>
			<DataWystFaKorygowanej>2026-12-10</DataWystFaKorygowanej>
			<NrFaKorygowanej>FZ/101/2026</NrFaKorygowanej>
			<NrKSeF>1</NrKSeF>
			<NrKSeFFaKorygowanej>9999999999-20261222-00000000000E-6E</NrKSeFFaKorygowanej>
		</DaneFaKorygowanej>
		<P_15ZK>10000.00</P_15ZK>
		<Zamowienie>
			<WartoscZamowienia>30000.00</WartoscZamowienia>
			<ZamowienieWiersz>
				<NrWierszaZam>1</NrWierszaZam>
				<P_7Z>Zabudowa meblowa</P_7Z>
				<P_8AZ>kpl.</P_8AZ>
				<P_8BZ>1</P_8BZ>
				<P_9AZ>20000.00</P_9AZ>
				<P_11NettoZ>20000.00</P_11NettoZ>
				<P_11VatZ>4600.00</P_11VatZ>
				<P_12Z>23</P_12Z>
				<StanPrzedZ>1</StanPrzedZ>
			</ZamowienieWiersz>
			<ZamowienieWiersz>
				<NrWierszaZam>2</NrWierszaZam>
				<P_7Z>Montaż w budynku mieszkalnym</P_7Z>
				<P_8AZ>usł.</P_8AZ>
				<P_8BZ>1</P_8BZ>
				<P_9AZ>5000.00</P_9AZ>
				<P_11NettoZ>5000.00</P_11NettoZ>
				<P_11VatZ>400.00</P_11VatZ>
				<P_12Z>8</P_12Z>
				<StanPrzedZ>1</StanPrzedZ>
			</ZamowienieWiersz>
			<ZamowienieWiersz>
				<NrWierszaZam>3</NrWierszaZam>
				<P_7Z>Zabudowa meblowa</P_7Z>
				<P_8AZ>kpl.</P_8AZ>
				<P_8BZ>1</P_8BZ>
				<P_9AZ>20000.00</P_9AZ>
				<P_11NettoZ>20000.00</P_11NettoZ>
				<P_11VatZ>4600.00</P_11VatZ>
				<P_12Z>23</P_12Z>
			</ZamowienieWiersz>
			<ZamowienieWiersz>
				<NrWierszaZam>4</NrWierszaZam>
				<P_7Z>Montaż w budynku mieszkalnym</P_7Z>
				<P_8AZ>usł.</P_8AZ>
				<P_8BZ>1</P_8BZ>
				<P_9AZ>5000.00</P_9AZ>
				<P_11NettoZ>5000.00</P_11NettoZ>
				<P_11VatZ>400.00</P_11VatZ>
				<P_12Z>8</P_12Z>
			</ZamowienieWiersz>
		</Zamowienie>
	</Fa>
</Faktura>
