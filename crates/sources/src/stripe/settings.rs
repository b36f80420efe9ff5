//! What a client stores about its Stripe account.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Environment, Language, Secret, billing::Link};
use kwit_documents::SellerDefaults;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{NUMBER_KEY, filing};
use crate::{Result, person};

pub(super) const SIGNING_SECRET: &str = "signing_secret";
pub(super) const API_KEY: &str = "api_key";

/// Stripe's limit for a metadata key.
const MAX_KEY: usize = 40;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub seller: SellerDefaults,
    pub start_date: Date,
    /// It has no default, since either guess would file some sellers' invoices wrongly.
    pub sells: Option<Sells>,
    #[serde(default)]
    pub file_consumers: bool,
    #[serde(default)]
    pub file_zero_totals: bool,
    #[serde(default = "usual_opt_out_key")]
    pub opt_out_key: String,
    #[serde(default)]
    pub write_back: bool,
    #[serde(default)]
    pub copy_to_email: bool,
    pub copy_lang: Option<Language>,
    #[serde(default)]
    pub untaxed: Untaxed,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sells {
    Services,
    Goods,
}

/// The category of a line on which Stripe worked out no tax, by where its buyer is.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Untaxed {
    pub poland: Option<Category>,
    pub eu_business: Option<Category>,
    pub eu_consumer: Option<Category>,
    pub outside_eu: Option<Category>,
}

/// The JSON invoice's `vat_category`, less the margin schemes, which Stripe cannot express.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Category {
    Standard,
    OneStopShop,
    Zero,
    IntraEuSupply,
    Export,
    Exempt,
    ReverseCharge,
    DomesticReverseCharge,
    EuServices,
    OutOfScope,
}

impl Category {
    pub fn bears_vat(self) -> bool {
        matches!(self, Self::Standard | Self::OneStopShop)
    }
}

fn usual_opt_out_key() -> String {
    "kwit_skip".to_owned()
}

impl Settings {
    pub fn of(link: &Link) -> Result<Self> {
        Self::deserialize(&link.settings).map_err(|_| {
            person("stripe-settings", "The stored Stripe settings cannot be read.", "Store them again.")
        })
    }
}

pub(super) fn secret<'a>(link: &'a Link, name: &str) -> &'a str {
    link.secrets.expose()[name].as_str().unwrap_or_default()
}

pub(super) fn configure(
    given: Value,
    former: Option<&Link>,
    seller: Option<Value>,
    environment: Environment,
    now: Timestamp,
) -> Result<Link, String> {
    let Value::Object(mut given) = given else { return Err("The settings are a JSON object.".to_owned()) };
    // A host that only catches up has no endpoint, and so no signing secret.
    let signing_secret = take_secret(&mut given, SIGNING_SECRET, &["whsec_"], former)?;
    let api_key = take_secret(&mut given, API_KEY, &["rk_", "sk_"], former)?
        .ok_or("Give `api_key`. Kwit cannot read Stripe without one.")?;
    let named: Vec<_> = given.keys().cloned().collect();
    let mut fields = merged(former.and_then(|link| link.settings.as_object()), given);
    if !fields.contains_key("seller") {
        fields.insert(
            "seller".to_owned(),
            seller.ok_or("Give `seller`, since the client has no seller defaults.")?,
        );
    }
    let settings: Settings = serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        match error.path().to_string().as_str() {
            "." => format!("In the settings: {}.", error.inner()),
            path => format!("Field `{path}`: {}.", error.inner()),
        }
    })?;

    // A misspelt name whose value is null has been dropped by now, and would seem to have been cleared.
    let stored = json!(settings);
    if let Some(name) = named.iter().find(|name| stored.get(name).is_none()) {
        return Err(format!("Field `{name}`: there is no such setting."));
    }

    let mode = api_key.split('_').nth(1);
    if environment == Environment::Production && mode == Some("test") {
        return Err(
            "Field `api_key`: it is a test-mode key, and production files live invoices only.".to_owned()
        );
    }
    if matches!(environment, Environment::Test | Environment::Demo) && mode == Some("live") {
        return Err(format!(
            "Field `api_key`: it is a live key, and real customers' data must not go to the {environment} system. \
             Use a test-mode key."
        ));
    }
    let key = &settings.opt_out_key;
    if key.is_empty() || key.trim() != key || key.chars().count() > MAX_KEY || key == NUMBER_KEY {
        return Err(format!(
            "Field `opt_out_key`: it is a metadata key of 1 to {MAX_KEY} characters, other than `{NUMBER_KEY}`."
        ));
    }
    let Untaxed { poland, eu_business, eu_consumer, outside_eu } = settings.untaxed;
    let untaxed = [poland, eu_business, eu_consumer, outside_eu];
    if untaxed.into_iter().flatten().any(Category::bears_vat) {
        return Err("Field `untaxed`: a line with no tax cannot be `standard` or `one_stop_shop`.".to_owned());
    }
    let contradicts = |category| match settings.sells {
        Some(Sells::Goods) => category == Category::EuServices,
        Some(Sells::Services) => matches!(category, Category::IntraEuSupply | Category::Export),
        None => false,
    };
    if untaxed.into_iter().flatten().any(contradicts) {
        return Err("Field `untaxed`: it has a category that contradicts `sells`.".to_owned());
    }
    filing::try_seller(&settings, untaxed.contains(&Some(Category::Exempt)), now)
        .map_err(|words| format!("Field `seller`: no invoice can be made with it: {words}."))?;
    let secrets = Secret::new(json!({SIGNING_SECRET: signing_secret, API_KEY: api_key}));
    Ok(Link { settings: stored, secrets })
}

/// The stored settings with the given ones over them. One that is null is dropped, and so gets its
/// default. The parts of `untaxed` are settings of their own. `seller` is replaced whole, since one
/// seller's bank account must never end up under another's name.
fn merged(stored: Option<&Map<String, Value>>, given: Map<String, Value>) -> Map<String, Value> {
    let mut fields = stored.cloned().unwrap_or_default();
    for (name, value) in given {
        match (fields.get_mut(&name), value) {
            (Some(Value::Object(parts)), Value::Object(changed)) if name == "untaxed" => {
                parts.extend(changed)
            }
            (_, value) => drop(fields.insert(name, value)),
        }
    }
    fields.retain(|_, value| !value.is_null());
    fields
}

/// The former secret if it is left out, and none if it is null. No message quotes the value.
fn take_secret(
    fields: &mut Map<String, Value>,
    name: &str,
    prefixes: &[&str],
    former: Option<&Link>,
) -> Result<Option<String>, String> {
    let given = match fields.remove(name) {
        None => return Ok(former.and_then(|link| link.secrets.expose()[name].as_str()).map(str::to_owned)),
        Some(Value::Null) => return Ok(None),
        Some(given) => given,
    };
    let text = given.as_str().unwrap_or_default().trim();
    let has_prefix =
        prefixes.iter().any(|prefix| text.strip_prefix(prefix).is_some_and(|rest| !rest.is_empty()));
    if !has_prefix || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!(
            "Field `{name}`: it is one word that starts with `{}`.",
            prefixes.join("` or `")
        ));
    }
    Ok(Some(text.to_owned()))
}
