//! Whether a name is a company's or an institution's. A short form counts only where it cannot well
//! be a person's initials or surname.

/// Anywhere in a name, in any case, with or without dots. Polish letters are folded.
const WORDS: &str = "spolka spzoo spj spk spp ppuh pphu fhu fphu fuh phu zphu firma przedsiebiorstwo fundacja \
    stowarzyszenie spoldzielnia wspolnota kancelaria urzad gmina uniwersytet politechnika nzoz spzoz \
    gmbh ggmbh mbh ohg gbr kgaa aktiengesellschaft ltd limited llc llp plc inc incorporated corp corporation \
    sarl sàrl sasu eurl srl srls sprl bvba vzw asbl sro kft zrt nyrt oyj oü uab ltda eood ооо тов";

/// At the end of a name, in any case.
const DOTTED: &str = "s.a s.c s.k.a p.s.a s.a.s s.p.a s.n.c s.l s.l.u b.v n.v v.o.f d.o.o a/s";
/// At the end of a name, spelt just so. In capitals throughout, the dotted ones would be initials.
const EXACT: &str = "a.s e.V e.K e.U AG AB BV NV KG UG SL SKA PSA SNC Oy OY ApS SpA Lda";
/// The same, but also surnames written in capitals, so only in the countries that have the form.
const LOCAL: [(&str, &str); 6] = [
    ("SA", "PL FR ES BE CH LU RO GR"),
    ("SAS", "FR IT"),
    ("SPA", "IT"),
    ("AS", "NO EE"),
    ("SE", "DE"),
    ("SIA", "LV"),
];

/// `spzoo` is typed in at most this many pieces.
const MAX_PIECES: usize = 5;

pub(super) fn has_legal_form(name: &str, country: Option<&str>) -> bool {
    has_word(name) || name.split([',', '(']).enumerate().any(|(at, part)| ends_in_form(part, at > 0, country))
}

fn has_word(name: &str) -> bool {
    let folded = fold(name);
    let pieces: Vec<_> = folded.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    // Only an abbreviation is put together again, or `P. Hu` would be `phu`.
    let is_one_word = |run: &[&str]| run.len() == 1 || run[0] == "sp" || run.iter().all(|it| it.len() == 1);
    let mut runs = (1..=MAX_PIECES).flat_map(|length| pieces.windows(length));
    runs.any(|run| is_one_word(run) && is_among(WORDS, &run.concat()))
}

/// `part` is a name up to a comma or a bracket, or what follows one.
fn ends_in_form(part: &str, follows: bool, country: Option<&str>) -> bool {
    let opens_branch = |word: &&str| matches!(fold(word).as_str(), "oddzial" | "w" | "z" | "-" | "–");
    let words: Vec<_> = part.split_whitespace().collect();
    // As in `Przykład S.A. Oddział w Gdyni`.
    let mut ends = (1..words.len()).filter(|&at| opens_branch(&words[at])).chain([words.len()]);
    ends.any(|end| {
        // `S. A.` is typed as often as `S.A.`.
        (1..=end.min(3)).filter(|&length| follows || length < end).any(|length| {
            let tail = &words[end - length..end];
            let is_spaced = tail[..length - 1].iter().all(|it| it.ends_with('.'));
            let form = tail.concat();
            let form = form.trim_end_matches(['.', ')', '"', '”']);
            is_spaced && is_form(form, country) || form.eq_ignore_ascii_case("&co")
        })
    })
}

fn is_form(form: &str, country: Option<&str>) -> bool {
    let is_local =
        |(local, countries): &(&str, &str)| *local == form && is_among(countries, country.unwrap_or("PL"));
    is_among(DOTTED, &form.to_lowercase()) || is_among(EXACT, form) || LOCAL.iter().any(is_local)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn fold(text: &str) -> String {
    let plain = |c| "ąćęłńóśźż".chars().zip("acelnoszz".chars()).find(|(polish, _)| *polish == c);
    text.to_lowercase().chars().map(|c| plain(c).map_or(c, |(_, letter)| letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::has_legal_form;

    /// Each is a name, after its country and a colon if that is not Poland.
    fn judged(names: &str, is_business: bool) -> Vec<&str> {
        let judge = |it: &str| {
            let (country, name) = it.split_once(':').unwrap_or(("PL", it));
            has_legal_form(name, Some(country))
        };
        names.split("; ").filter(|it| judge(it) == is_business).collect()
    }

    #[test]
    fn companies_are_known_however_their_form_is_typed() {
        let companies = "Kot sp. z o.o.; KOT SP Z O O; Kot Sp.z o.o; Kot sp. zoo; Kot spzoo; Kot sp. z o. o. sp. k.; \
            Kot Spółka Akcyjna; KOT SPOLKA JAWNA; Kot sp.j.; Kot i Pies s.c.; Kot S.A.; Kot S. A.; Kot s.a; Kot SA; \
            KOT SA; Kot, S.A.; Kot S.A. Oddział w Gdyni; Kot S.A. (Gdynia); Kot P.S.A.; Kot S.K.A.; \
            P.H.U. Kot; F.H.U. Jan Kot; PPHU \"Kot\"; Fundacja Kot; Gmina Kotowo; Kancelaria Adwokacka Jan Kot; \
            DE:Katze GmbH & Co. KG; DE:KATZE AG; DE:Katze UG (haftungsbeschränkt); DE:Katze e.V.; DE:Katze SE; \
            GB:Cat Ltd.; GB:Cat & Co.; US:Cat, Inc.; US:Cat L.L.C.; FR:Chat SAS; FR:SARL Chat; IT:Gatto S.r.l.; \
            IT:Gatto S.p.A.; ES:Gato, S.L.; NL:Kat B.V.; CZ:Kočka s.r.o.; CZ:Kočka a.s.; SE:Katt AB; FI:Kissa Oy; \
            DK:Kat A/S; NO:Katt AS; EE:Kass OÜ; LT:UAB Katė; HU:Macska Kft.; HR:Mačka d.o.o.; UA:ТОВ Кіт";
        assert_eq!(judged(companies, false), [""; 0]);
    }

    #[test]
    fn people_are_not_taken_for_companies() {
        let people = "Jan Kowalski; Anna Sas; JAN SAS; PT:Maria de Sa; BR:JOAO SA; PT:Ana Sá; S.A. Kowalski; \
            John S. A. Smith; Kowalska A.G.; Nowak A.B.; Nowak A.S.; ks. Jan Kot S.J.; P. Hu; S. Ro; \
            Kim Se; Vincent Prince; Mehmet İnce; Agnieszka Spółkowska; Lisa Corpuz; Sia Furler; Ab de Vries; \
            Jennifer Co; Anna & Jan Kot; Kot, Jan; Jan Kot Jr.; Sa; AG; ; .; Teresa Firmanty; Jan K.";
        assert_eq!(judged(people, true), [""; 0]);
    }
}
