//! Goods or services. Stripe's "reverse charge" is a flag on the customer and says nothing of what
//! was sold, but KSeF has other codes for goods than for services.

use kwit_core::billing::Stop;

use super::{
    Sale,
    buyer::{Place, is_in_eu},
    text,
    vat::unclear,
};
use crate::{
    Result,
    stripe::settings::{Category, Sells},
};

const NAME_IT: &str = "Give `kwit_vat_category` in its metadata, and run it again: `intra_eu_supply` or `export` for goods, `reverse_charge` for services.";

/// Where the VAT border for goods is not the country's, by the start of the postal code.
const SPECIAL_TERRITORIES: [(&str, &[&str]); 7] = [
    ("DE", &["27498", "78266"]),       // Heligoland, Büsingen
    ("ES", &["35", "38", "51", "52"]), // the Canary Islands, Ceuta, Melilla
    ("FI", &["22"]),                   // Åland
    ("FR", &["97", "98"]),             // overseas France, Monaco
    ("GB", &["BT"]),                   // Northern Ireland
    ("GR", &["63086", "63087"]),       // Mount Athos
    ("IT", &["22061", "23041"]),       // Campione d'Italia, Livigno
];

impl Sale<'_> {
    /// For a business abroad.
    pub(super) fn reverse_charged(&self) -> Result<Category> {
        match self.settings.sells {
            Some(Sells::Goods) => self.goods_abroad(),
            Some(Sells::Services) if self.is_shipped() => Err(shipped_service()),
            Some(Sells::Services) => Ok(Category::ReverseCharge),
            None => Err(unclear(
                "It is under the reverse charge, and nothing says whether goods or services were sold.",
                "Set `sells` to `services` or `goods` in the settings. If you sell both, give `kwit_vat_category` in its metadata and run it again: `intra_eu_supply` or `export` for goods, `reverse_charge` for services.",
            )),
        }
    }

    /// A category from `untaxed` is meant for the usual sale, so it must fit this one.
    pub(super) fn fitting(&self, implied: Category) -> Result<Category> {
        let is_abroad = self.buyer.place() != Some(Place::Poland);
        match implied {
            Category::ReverseCharge if is_abroad => self.reverse_charged(),
            Category::EuServices | Category::OutOfScope
                if is_abroad && self.is_shipped() && self.settings.sells != Some(Sells::Goods) =>
            {
                Err(shipped_service())
            }
            Category::IntraEuSupply | Category::Export if self.goods_abroad()? != implied => Err(unclear(
                "The category in `untaxed` does not fit the country that the goods go to.",
                NAME_IT,
            )),
            _ => Ok(implied),
        }
    }

    pub(super) fn may_be_goods(&self) -> bool {
        self.is_shipped() || self.settings.sells == Some(Sells::Goods)
    }

    pub(super) fn is_shipped_abroad(&self) -> bool {
        self.may_be_goods() && self.shipped_to().is_some_and(|(country, _)| country != "PL")
    }

    /// The customer's own shipping address does not count, since Stripe Tax uses it for services too.
    fn is_shipped(&self) -> bool {
        let document = &self.gathered.document;
        document.shipping_cost.is_some()
            || document.shipping_details.as_ref().is_some_and(|it| it.country().is_some())
    }

    /// The country and the postal code.
    fn shipped_to(&self) -> Option<(String, Option<&str>)> {
        let document = &self.gathered.document;
        [&document.shipping_details, &document.customer_shipping].into_iter().flatten().find_map(|it| {
            Some((it.country()?.to_ascii_uppercase(), text(it.address.as_ref()?.postal_code.as_deref())))
        })
    }

    /// By where the goods are shipped, or else where the buyer is.
    fn goods_abroad(&self) -> Result<Category> {
        let ask_a_person = |message| Err(unclear(message, NAME_IT));
        let (shipped_to, registered) = (self.shipped_to(), self.buyer.vat_country());
        let is_known = shipped_to.is_some();
        let home = self.buyer.home().map(|(country, code)| (country.to_owned(), code));
        let Some((country, postal_code)) = shipped_to.or(home).or(registered.clone().map(|it| (it, None)))
        else {
            return ask_a_person("Nothing says where the goods go.");
        };
        let has_irish_id = self.buyer.tax_id.as_ref().is_some_and(|id| id.to_uppercase().starts_with("XI"));
        if country == "PL" {
            ask_a_person("It bears no VAT, but the goods stay in Poland.")
        } else if is_special(&country, postal_code) || country == "GB" && has_irish_id {
            ask_a_person(
                "The goods may go to a territory with VAT rules of its own, such as Northern Ireland.",
            )
        } else if !is_in_eu(&country) && (is_known || registered.is_none()) {
            Ok(Category::Export)
        } else if !is_in_eu(&country) {
            ask_a_person("The buyer has an EU VAT id and an address outside the EU, and no shipping address.")
        } else if self.buyer.place() == Some(Place::EuBusiness) && registered.is_some() {
            Ok(Category::IntraEuSupply)
        } else {
            ask_a_person("The goods stay in the EU, but the buyer is no business there with an EU VAT id.")
        }
    }
}

fn shipped_service() -> Stop {
    unclear("It would be filed as a service, but it has shipping.", NAME_IT)
}

fn is_special(country: &str, postal_code: Option<&str>) -> bool {
    let code = postal_code.unwrap_or_default().replace(' ', "").to_ascii_uppercase();
    let lies_in = |starts: &[&str]| starts.iter().any(|start| code.starts_with(start));
    country == "MC" || SPECIAL_TERRITORIES.iter().any(|(state, starts)| *state == country && lies_in(starts))
}
