//! What the codes mean. The texts are Polish like KSeF's, but not its own, so that no client
//! comes to depend on them.

pub(super) fn exception(code: u32) -> &'static str {
    match code {
        9101 => "Dokumentu nie da się odczytać.",
        9102 => "Dokument nie jest podpisany.",
        9103 => "Dokument ma więcej niż jeden podpis.",
        9105 => "Podpis jest błędny.",
        21001 => "Treści żądania nie da się odczytać.",
        21111 => "Wyzwanie jest błędne.",
        21115 => "Certyfikat jest błędny.",
        21117 => "Podmiot nie pasuje do kontekstu.",
        21155 => "Sesja jest pełna.",
        21157 => "Część paczki ma błędny rozmiar.",
        21161 => "Paczka ma za dużo części.",
        21164 => "Nie ma takiej faktury.",
        21165 => "Faktury nie można jeszcze pobrać.",
        21166 => "Faktura ma już korektę techniczną.",
        21167 => "Przyjętej faktury nie można skorygować technicznie.",
        21173 => "Nie ma takiej sesji.",
        21175 => "Nie ma takiego eksportu.",
        21178 => "Nie ma takiego UPO.",
        21180 => "Stan sesji na to nie pozwala.",
        21182 => "Trwa zbyt wiele eksportów.",
        21183 => "Zakres dat wykracza poza dostępne dane.",
        21184 => "Sesja jest chwilowo niedostępna.",
        21205 => "Brakuje części paczki.",
        21208 => "Czas na wysyłkę minął, sesję anulowano.",
        21217 => "Kodowanie znaków jest błędne.",
        21301 => "Tokenów nie można wydać.",
        21304 => "Nie ma takiego uwierzytelnienia.",
        21401 => "Dokument nie odpowiada schematowi.",
        21402 => "Rozmiar pliku się nie zgadza.",
        21403 => "Skrót pliku się nie zgadza.",
        21405 => "Dane wejściowe są błędne.",
        21418 => "Token kontynuacji jest błędny.",
        21470 => "Klucz jest nieznany lub wycofany.",
        25001 | 25002 => "To uwierzytelnienie nie pozwala wnioskować o certyfikat.",
        25003 => "Wniosek ma inne dane niż uwierzytelnienie.",
        25004 => "Wniosek lub jego podpis jest błędny.",
        25005 => "Nie ma takiego wniosku.",
        25006 => "Limit wniosków wyczerpany.",
        25007 => "Limit certyfikatów wyczerpany.",
        25008 => "Nie ma takiego certyfikatu.",
        25009 => "Certyfikat nie jest aktywny.",
        25010 => "Klucz ma zły rodzaj lub długość.",
        71001 => "Nie ma faktury o tym numerze.",
        71002 => "Faktura należy już do zbyt wielu identyfikatorów.",
        71004 => "Faktury nie są od jednego sprzedawcy.",
        71005 => "Ten sam numer podano dwa razy.",
        _ => "Żądanie odrzucono.",
    }
}

pub(super) fn login(code: u16) -> &'static str {
    match code {
        100 => "Uwierzytelnianie trwa",
        200 => "Uwierzytelniono",
        415 => "Podmiot nie ma uprawnień w tym kontekście",
        425 => "Uwierzytelnienie odwołano",
        450 => "Token jest błędny",
        460 => "Certyfikat jest błędny",
        _ => "Uwierzytelnianie się nie udało",
    }
}

pub(super) fn session(code: u16) -> &'static str {
    match code {
        100 => "Sesja jest otwarta",
        150 => "Paczka jest przetwarzana",
        170 => "Sesja jest zamknięta",
        200 => "Sesję przetworzono",
        405 => "Paczka nie odpowiada deklaracji",
        415 => "Klucza nie da się odszyfrować",
        420 => "Paczka ma za dużo faktur",
        430 => "Archiwum nie da się rozpakować",
        435 => "Części paczki nie da się odszyfrować",
        440 => "Sesję anulowano",
        445 => "W sesji nie ma poprawnej faktury",
        _ => "Błąd o nieznanej przyczynie",
    }
}

pub(super) fn export(code: u16) -> &'static str {
    match code {
        100 => "Eksport trwa",
        200 => "Paczka jest gotowa",
        210 => "Paczki nie można już pobrać",
        415 => "Klucza nie da się odszyfrować",
        420 => "Zakres dat wykracza poza dostępne dane",
        550 => "System przerwał przetwarzanie",
        _ => "Błąd o nieznanej przyczynie",
    }
}

pub(super) fn invoice(code: u16) -> &'static str {
    match code {
        150 => "Faktura jest przetwarzana",
        200 => "Fakturę przyjęto",
        405 => "Przetwarzanie przerwał błąd sesji",
        410 => "Brak uprawnień do wystawienia tej faktury",
        415 => "Załącznik jest niedozwolony",
        430 => "Plik faktury jest błędny",
        435 => "Pliku nie da się odszyfrować",
        440 => "Faktura jest duplikatem",
        450 => "Treść faktury jest błędna",
        550 => "System przerwał przetwarzanie",
        _ => "Błąd o nieznanej przyczynie",
    }
}
