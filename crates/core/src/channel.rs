//! Where an invoice goes, and whether it counts there.

words! {
    /// The network that an invoice is delivered through.
    pub enum Channel {
        PlKsef = "PL-KSEF",
        RoEfactura = "RO-EFACTURA",
        DeXrechnung = "DE-XRECHNUNG",
        Peppol = "PEPPOL",
        FrPa = "FR-PA",
    }
}

words! {
    /// Which copy of the networks a store talks to. Only `production` has legal effect.
    pub enum Environment {
        Sandbox = "sandbox",
        Test = "test",
        Demo = "demo",
        Production = "production",
    }
}
