//! How values that every format has are written for people.

/// Polish, then English.
pub type Wording = (&'static str, &'static str);

pub type List = fn(&str) -> Option<Wording>;

pub fn collapse(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// Spaces an IBAN or a Polish account number as banks print it. Other numbers have no known grouping.
pub fn grouped_account(number: &str) -> String {
    let bytes = number.as_bytes();
    let offset = match bytes {
        _ if !bytes.iter().all(u8::is_ascii_alphanumeric) => return number.to_owned(),
        _ if bytes.len() == 26 && bytes.iter().all(u8::is_ascii_digit) => 2,
        [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..] => 0,
        _ => return number.to_owned(),
    };
    let mut grouped = String::new();
    for (index, character) in number.chars().enumerate() {
        if index > 0 && index % 4 == offset {
            grouped.push(' ');
        }
        grouped.push(character);
    }
    grouped
}

/// The EU and its main trading partners.
pub fn country(code: &str) -> Option<Wording> {
    Some(match code {
        "AT" => ("Austria", "Austria"),
        "BE" => ("Belgia", "Belgium"),
        "BG" => ("Bułgaria", "Bulgaria"),
        "CH" => ("Szwajcaria", "Switzerland"),
        "CN" => ("Chiny", "China"),
        "CY" => ("Cypr", "Cyprus"),
        "CZ" => ("Czechy", "Czechia"),
        "DE" => ("Niemcy", "Germany"),
        "DK" => ("Dania", "Denmark"),
        "EE" => ("Estonia", "Estonia"),
        "ES" => ("Hiszpania", "Spain"),
        "FI" => ("Finlandia", "Finland"),
        "FR" => ("Francja", "France"),
        "GB" => ("Wielka Brytania", "United Kingdom"),
        "GR" => ("Grecja", "Greece"),
        "HR" => ("Chorwacja", "Croatia"),
        "HU" => ("Węgry", "Hungary"),
        "IE" => ("Irlandia", "Ireland"),
        "IT" => ("Włochy", "Italy"),
        "LT" => ("Litwa", "Lithuania"),
        "LU" => ("Luksemburg", "Luxembourg"),
        "LV" => ("Łotwa", "Latvia"),
        "MT" => ("Malta", "Malta"),
        "NL" => ("Holandia", "Netherlands"),
        "NO" => ("Norwegia", "Norway"),
        "PL" => ("Polska", "Poland"),
        "PT" => ("Portugalia", "Portugal"),
        "RO" => ("Rumunia", "Romania"),
        "SE" => ("Szwecja", "Sweden"),
        "SI" => ("Słowenia", "Slovenia"),
        "SK" => ("Słowacja", "Slovakia"),
        "UA" => ("Ukraina", "Ukraine"),
        "US" => ("Stany Zjednoczone", "United States"),
        _ => return None,
    })
}
