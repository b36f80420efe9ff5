//! What FA(3) elements are called on a copy, and how their values are written.

use super::codes::{self, List};
use crate::{Language, language::Wording};

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Amount,
    Number,
    Percent,
    Instant,
    Account,
    Address,
    Code(List),
    /// `1` makes the label a statement; `2` means that it does not apply.
    Flag,
    /// Says only that something does not apply, or that a neighbour which is shown is present.
    Marker,
}

/// An element that is not listed goes by its own name, which suits NIP, GTIN, KRS and their like.
#[rustfmt::skip]
pub fn term(name: &str, language: Language) -> (Kind, &str) {
    use Kind::*;
    let (kind, polish, english) = match name {
        "DataWytworzeniaFa" => (Instant, "Wytworzono", "Created"),
        "SystemInfo" => (Text, "System", "Software"),

        // Parties
        "Nazwa" => (Text, "Nazwa", "Name"),
        "NIP" => (Text, "NIP", "Tax ID (NIP)"),
        "PrefiksPodatnika" | "KodUE" => (Text, "Prefiks VAT UE", "EU VAT prefix"),
        "NrID" => (Text, "Identyfikator podatkowy", "Tax ID"),
        "KodKraju" => (Code(codes::country), "Kraj identyfikatora", "Tax ID country"),
        "IDWew" => (Text, "Identyfikator wewnętrzny", "Internal ID"),
        "NrEORI" => (Text, "EORI", "EORI"),
        "AdresKoresp" => (Address, "Adres do korespondencji", "Postal address"),
        "Email" | "EmailPU" => (Text, "E-mail", "Email"),
        "Telefon" | "TelefonPU" => (Text, "Telefon", "Phone"),
        "NrKlienta" => (Text, "Numer klienta", "Customer no."),
        "IDNabywcy" => (Text, "Klucz nabywcy", "Buyer key"),
        "StatusInfoPodatnika" => (Code(codes::taxpayer_status), "Status", "Status"),
        "JST" => (Flag, "Faktura dotyczy jednostki podrzędnej JST", "For a subordinate unit of local government"),
        "GV" => (Flag, "Faktura dotyczy członka grupy VAT", "For a member of a VAT group"),
        "Rola" => (Code(codes::role), "Rola", "Role"),
        "RolaPU" => (Code(codes::authorised_role), "Rola", "Role"),
        "OpisRoli" => (Text, "Rola", "Role"),
        "Udzial" => (Percent, "Udział", "Share"),

        // The invoice as a whole
        "RodzajFaktury" => (Code(codes::invoice_kind), "Rodzaj faktury", "Kind of invoice"),
        "KodWaluty" => (Text, "Waluta", "Currency"),
        "P_1" => (Text, "Data wystawienia", "Issue date"),
        "P_1M" => (Text, "Miejsce wystawienia", "Place of issue"),
        "P_6" | "P_6A" => (Text, "Data sprzedaży", "Date of supply"),
        "WZ" => (Text, "Dokument WZ", "Delivery note"),
        "P_15" => (Amount, "Kwota należności ogółem", "Total amount"),
        "KursWaluty" | "KursWalutyZ" | "KursWalutyZW" => (Number, "Kurs waluty", "Exchange rate"),

        // Annotations. The law prescribes the Polish words, so an English copy carries them too.
        "P_16" => (Flag, "Metoda kasowa", "Cash accounting (metoda kasowa)"),
        "P_17" => (Flag, "Samofakturowanie", "Self-billing (samofakturowanie)"),
        "P_18" => (Flag, "Odwrotne obciążenie", "Reverse charge (odwrotne obciążenie)"),
        "P_18A" => (Flag, "Mechanizm podzielonej płatności", "Split payment (mechanizm podzielonej płatności)"),
        "P_19" => (Flag, "Sprzedaż zwolniona od podatku", "Supply exempt from VAT"),
        "P_19A" => (Text, "Podstawa zwolnienia (przepis krajowy)", "Basis of exemption (Polish law)"),
        "P_19B" => (Text, "Podstawa zwolnienia (dyrektywa 2006/112/WE)", "Basis of exemption (Directive 2006/112/EC)"),
        "P_19C" => (Text, "Podstawa zwolnienia (inna)", "Basis of exemption (other)"),
        "P_23" => (
            Flag,
            "VAT: Faktura WE uproszczona na mocy art. 135–138 ustawy o ptu. \
             Podatek z tytułu dokonanej dostawy zostanie rozliczony przez ostatniego w kolejności podatnika.",
            "Simplified triangular transaction: the last taxable person in the chain accounts for the VAT \
             (VAT: Faktura WE uproszczona na mocy art. 135–138 ustawy o ptu)",
        ),
        "P_PMarzy_2" => (Flag, "Procedura marży dla biur podróży", "Margin scheme – travel agents (procedura marży dla biur podróży)"),
        "P_PMarzy_3_1" => (Flag, "Procedura marży – towary używane", "Margin scheme – second-hand goods (procedura marży – towary używane)"),
        "P_PMarzy_3_2" => (Flag, "Procedura marży – dzieła sztuki", "Margin scheme – works of art (procedura marży – dzieła sztuki)"),
        "P_PMarzy_3_3" => (
            Flag,
            "Procedura marży – przedmioty kolekcjonerskie i antyki",
            "Margin scheme – collectors' items and antiques (procedura marży – przedmioty kolekcjonerskie i antyki)",
        ),
        "FP" => (Flag, "Faktura do paragonu (art. 109 ust. 3d ustawy o VAT)", "Invoice for a cash register receipt (Art. 109(3d) of the VAT Act)"),
        "TP" => (Flag, "Transakcja między podmiotami powiązanymi", "Transaction between related parties"),
        "ZwrotAkcyzy" => (
            Flag,
            "Informacja do zwrotu akcyzy zawartej w cenie oleju napędowego",
            "For a farmer's refund of excise duty on diesel",
        ),

        // New means of transport
        "P_22" => (Flag, "Wewnątrzwspólnotowa dostawa nowych środków transportu", "Intra-EU supply of new means of transport"),
        "P_42_5" => (Flag, "Występuje obowiązek z art. 42 ust. 5 ustawy o VAT", "The duty in Art. 42(5) of the VAT Act applies"),
        "P_22A" => (Text, "Dopuszczenie do użytku", "First entry into service"),
        "P_NrWierszaNST" => (Text, "Pozycja faktury", "Invoice line"),
        "P_22BMK" => (Text, "Marka", "Make"),
        "P_22BMD" => (Text, "Model", "Model"),
        "P_22BK" => (Text, "Kolor", "Colour"),
        "P_22BNR" => (Text, "Numer rejestracyjny", "Registration no."),
        "P_22BRP" => (Text, "Rok produkcji", "Year of manufacture"),
        "P_22B" => (Text, "Przebieg", "Mileage"),
        "P_22B1" => (Text, "VIN", "VIN"),
        "P_22B2" => (Text, "Numer nadwozia", "Body no."),
        "P_22B3" => (Text, "Numer podwozia", "Chassis no."),
        "P_22B4" => (Text, "Numer ramy", "Frame no."),
        "P_22BT" => (Text, "Typ", "Type"),
        "P_22C" => (Text, "Godziny pływania", "Hours sailed"),
        "P_22C1" => (Text, "Numer kadłuba", "Hull no."),
        "P_22D" => (Text, "Godziny lotu", "Hours flown"),
        "P_22D1" => (Text, "Numer fabryczny", "Serial no."),

        // Corrections and advances
        "PrzyczynaKorekty" => (Text, "Przyczyna korekty", "Reason"),
        "TypKorekty" => (Code(codes::correction_effect), "Skutek w ewidencji VAT", "Effect in VAT records"),
        "OkresFaKorygowanej" => (Text, "Okres objęty korektą", "Period that is corrected"),
        "NrFaKorygowany" => (Text, "Poprawny numer faktury", "Correct invoice number"),
        "NrFaKorygowanej" => (Text, "Faktura korygowana", "Corrected invoice"),
        "DataWystFaKorygowanej" => (Text, "Data wystawienia", "Issue date"),
        "NrKSeFFaKorygowanej" => (Text, "Numer KSeF", "KSeF number"),
        "P_15ZK" => (Amount, "Kwota przed korektą", "Amount before correction"),
        "KursWalutyZK" => (Number, "Kurs waluty przed korektą", "Exchange rate before correction"),
        "NrFaZaliczkowej" => (Text, "Numer faktury (poza KSeF)", "Invoice number (outside KSeF)"),
        "NrKSeFFaZaliczkowej" => (Text, "Numer KSeF", "KSeF number"),
        "P_6Z" => (Text, "Data otrzymania", "Received on"),
        "P_15Z" => (Amount, "Kwota", "Amount"),
        "WartoscZamowienia" => (Amount, "Wartość zamówienia brutto", "Order value with VAT"),

        // Lines of the invoice and of its order
        "NrWierszaFa" | "NrWierszaZam" => (Text, "Lp.", "No."),
        "P_7" | "P_7Z" => (Text, "Nazwa towaru lub usługi", "Description"),
        "P_8A" | "P_8AZ" => (Text, "J.m.", "Unit"),
        "P_8B" | "P_8BZ" => (Number, "Ilość", "Qty"),
        "P_9A" | "P_9AZ" => (Amount, "Cena netto", "Net price"),
        "P_9B" => (Amount, "Cena brutto", "Gross price"),
        "P_10" => (Amount, "Rabat", "Discount"),
        "P_11" | "P_11NettoZ" => (Amount, "Wartość netto", "Net amount"),
        "P_11A" => (Amount, "Wartość brutto", "Gross amount"),
        "P_11Vat" | "P_11VatZ" => (Amount, "Kwota VAT", "VAT amount"),
        "P_12" | "P_12Z" => (Code(codes::rate), "Stawka", "VAT rate"),
        "P_12_XII" | "P_12Z_XII" => (Percent, "Stawka OSS", "OSS rate"),
        "P_12_Zal_15" | "P_12Z_Zal_15" => (Flag, "Załącznik nr 15 do ustawy o VAT", "Annex 15 to the VAT Act"),
        "UU_ID" | "UU_IDZ" => (Text, "ID", "ID"),
        "Indeks" | "IndeksZ" => (Text, "Indeks", "Item code"),
        "GTINZ" => (Text, "GTIN", "GTIN"),
        "PKWiUZ" => (Text, "PKWiU", "PKWiU"),
        "CNZ" => (Text, "CN", "CN"),
        "PKOBZ" => (Text, "PKOB", "PKOB"),
        "KwotaAkcyzy" | "KwotaAkcyzyZ" => (Amount, "Akcyza", "Excise duty"),
        "GTU" | "GTUZ" => (Text, "Grupa", "Group"),
        "Procedura" | "ProceduraZ" => (Text, "Procedura", "Procedure"),

        // Settlement and payment
        "Kwota" | "KwotaZaplatyCzesciowej" => (Amount, "Kwota", "Amount"),
        "SumaObciazen" => (Amount, "Suma obciążeń", "Total charges"),
        "SumaOdliczen" => (Amount, "Suma odliczeń", "Total deductions"),
        "DoZaplaty" => (Amount, "Do zapłaty", "Amount due"),
        "DoRozliczenia" => (Amount, "Nadpłata do rozliczenia lub zwrotu", "Overpaid, to be settled or refunded"),
        "Zaplacono" => (Flag, "Zapłacono", "Paid"),
        "DataZaplaty" | "DataZaplatyCzesciowej" => (Text, "Data zapłaty", "Paid on"),
        "ZnacznikZaplatyCzesciowej" => (Code(codes::paid_in_parts), "Stan", "Status"),
        "FormaPlatnosci" => (Code(codes::payment_method), "Forma płatności", "Method"),
        "OpisPlatnosci" => (Text, "Inna forma płatności", "Other method"),
        "NrRB" => (Account, "Numer", "Number"),
        "RachunekWlasnyBanku" => (Code(codes::banks_own_account), "Rachunek własny banku", "Bank's own account"),
        "NazwaBanku" => (Text, "Bank", "Bank"),
        "OpisRachunku" => (Text, "Opis", "Description"),
        "WarunkiSkonta" => (Text, "Warunki skonta", "Cash discount terms"),
        "WysokoscSkonta" => (Text, "Wysokość skonta", "Cash discount"),
        "LinkDoPlatnosci" => (Text, "Link do płatności", "Payment link"),
        "IPKSeF" => (Text, "Identyfikator płatności KSeF", "KSeF payment ID"),

        // Terms and transport
        "NrPartiiTowaru" => (Text, "Numer partii", "Batch no."),
        "WarunkiDostawy" => (Text, "Warunki dostawy", "Delivery terms"),
        "KursUmowny" => (Number, "Kurs umowny", "Agreed exchange rate"),
        "WalutaUmowna" => (Text, "Waluta umowna", "Agreed currency"),
        "PodmiotPosredniczacy" => (
            Flag,
            "Dostawa przez podmiot pośredniczący (art. 22 ust. 2d ustawy o VAT)",
            "Supplied by an intermediary (Art. 22(2d) of the VAT Act)",
        ),
        "RodzajTransportu" => (Code(codes::transport), "Rodzaj", "Mode"),
        "OpisInnegoTransportu" => (Text, "Rodzaj", "Mode"),
        "NrZleceniaTransportu" => (Text, "Numer zlecenia", "Order no."),
        "OpisLadunku" => (Code(codes::cargo), "Ładunek", "Cargo"),
        "OpisInnegoLadunku" => (Text, "Ładunek", "Cargo"),
        "JednostkaOpakowania" => (Text, "Opakowanie", "Packing unit"),
        "DataGodzRozpTransportu" => (Instant, "Początek", "Start"),
        "DataGodzZakTransportu" => (Instant, "Koniec", "End"),
        "WysylkaZ" => (Address, "Wysyłka z", "From"),
        "WysylkaPrzez" => (Address, "Przez", "Via"),
        "WysylkaDo" => (Address, "Wysyłka do", "To"),

        "PelnaNazwa" => (Text, "Pełna nazwa", "Full name"),

        "BrakID" | "RolaInna" | "P_19N" | "P_22N" | "P_PMarzy" | "P_PMarzyN" | "NrKSeF" | "NrKSeFN" | "NrKSeFZN"
        | "StanPrzed" | "StanPrzedZ" | "PlatnoscInna" | "TransportInny" | "LadunekInny" => (Marker, name, name),
        _ => (Text, name, name),
    };
    (kind, language.pick(polish, english))
}
