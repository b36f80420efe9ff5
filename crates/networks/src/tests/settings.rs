//! Which addresses each environment calls.

use kwit_core::{
    Environment,
    settings::{NoSettings, Setting, SettingSource},
};

use super::read_settings;
use crate::{AnafSettings, FrPaSettings, PeppolSettings, ksef::KsefSettings};

struct Given(&'static [(&'static str, &'static str)]);

impl SettingSource for Given {
    fn take(&mut self, key: &str) -> Option<Setting> {
        let &(_, text) = self.0.iter().find(|&&(name, _)| name == key)?;
        Some(Setting { text: text.to_owned(), place: key.to_owned() })
    }
}

#[test]
fn only_production_has_the_addresses_at_which_invoices_count() {
    for (environment, ksef, anaf, peppyrus) in [
        (Environment::Test, "api-test", "test", "api.test"),
        (Environment::Demo, "api-demo", "test", "api.test"),
        (Environment::Production, "api", "prod", "api"),
    ] {
        let (settings, overrides) = read_settings(environment, &mut NoSettings);
        assert_eq!(settings.get::<KsefSettings>().url, format!("https://{ksef}.ksef.mf.gov.pl/v2"));
        assert_eq!(settings.get::<AnafSettings>().url, format!("https://api.anaf.ro/{anaf}/FCTEL/rest"));
        assert_eq!(
            settings.get::<PeppolSettings>().peppyrus_url,
            format!("https://{peppyrus}.peppyrus.be/v1")
        );
        assert_eq!((&settings.get::<FrPaSettings>().url, overrides.len()), (&None, 0));
    }
}

#[test]
fn a_network_on_this_machine_has_its_other_services_there_too() {
    let mut given = Given(&[
        ("ksef.url", "http://127.0.0.1:1/v2/"),
        ("anaf.url", "http://127.0.0.1:1/anaf/FCTEL/rest"),
        ("fr_pa.url", "https://platform.example/v1"),
    ]);
    let (settings, overrides) = read_settings(Environment::Production, &mut given);
    assert_eq!(settings.get::<KsefSettings>().status_url, "http://127.0.0.1:1/latarnia");
    assert_eq!(settings.get::<AnafSettings>().login_url, "http://127.0.0.1:1/anaf/oauth");
    assert_eq!(overrides, ["ksef.url", "anaf.url"], "a French platform has no default to override");
}
