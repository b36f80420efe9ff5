//! Keys are opened, and large originals are read, between transactions. The results must be the same.

use futures_util::future::join;
use kwit_engine::{Error, Format, Intake, Submission};

use super::*;

impl Scene {
    /// More than one transaction may parse.
    fn long_xml(&self, number: &str) -> Vec<u8> {
        [self.xml(number), format!("<!--{}-->", " ".repeat(600_000)).into()].concat()
    }

    async fn long_invoice(&self, number: &str) -> InvoiceId {
        self.world.hand_in(self.long_xml(number), IntakeOptions::default()).await.unwrap().invoice.id
    }

    fn cancelling(&self, of: &str, number: &str) -> Vec<u8> {
        let correction = json!({
            "number": number, "issue_date": self.world.today(),
            "corrects": [{"number": of}], "correction": {"cancel": true},
        });
        correction.to_string().into()
    }

    async fn upload(&self, files: Vec<Vec<u8>>, options: IntakeOptions, dry_run: bool) -> Vec<Intake> {
        self.upload_in_chunks(vec![files], options, dry_run).await
    }

    async fn upload_in_chunks(
        &self,
        chunks: Vec<Vec<Vec<u8>>>,
        options: IntakeOptions,
        dry_run: bool,
    ) -> Vec<Intake> {
        let submission = |bytes: Vec<u8>| Submission {
            format: Format::of(&bytes),
            bytes,
            options: options.clone(),
            name: None,
        };
        let (upload, mut results) = (self.world.engine.intake(ALL).begin_upload(dry_run), Vec::new());
        for files in chunks {
            let checked = upload.check(files.into_iter().map(submission).collect()).await.unwrap();
            results.extend(upload.store(checked).await.unwrap());
        }
        upload.finish().await.unwrap();
        results
    }
}

fn outcomes(results: &[Intake]) -> Vec<&str> {
    results.iter().map(|it| it.as_ref().map_or_else(|error| error.slug(), |it| &it.invoice.number)).collect()
}

#[tokio::test(start_paused = true)]
async fn an_upload_of_offline_invoices_keeps_its_order_over_several_transactions() {
    let scene = Scene::stopped().await;
    let mut expected: Vec<_> = (0..50).map(|at| format!("FV/{at}")).collect();
    let mut files: Vec<_> = expected.iter().map(|number| scene.xml(number)).collect();
    (files[1], expected[1]) = (b"<nothing/>".into(), "invalid-invoice".into());
    (files[49], expected[49]) = (scene.other_file("FV/0"), "duplicate-number".into());
    for dry_run in [true, false] {
        let results = scene.upload(files.clone(), offline(), dry_run).await;
        assert_eq!(outcomes(&results), expected);
        assert!(results.iter().flatten().all(|it| it.invoice.qr.certificate.is_some() && !it.repeated));
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_invoice_is_cancelled_once_when_two_are_compared_with_it_at_the_same_time() {
    let scene = Scene::running().await;
    scene.world.verdict(scene.long_invoice("FV/1").await, MINUTE).await;
    let cancel =
        |number| scene.upload(vec![scene.cancelling("FV/1", number)], IntakeOptions::default(), false);
    let (first, second) = join(cancel("K/1"), cancel("K/2")).await;
    assert_eq!([outcomes(&first), outcomes(&second)], [["K/1"], ["invalid-invoice"]]);
}

#[tokio::test(start_paused = true)]
async fn corrections_of_long_invoices_are_written_once_those_are_accepted() {
    let mut scene = Scene::stopped().await;
    for number in ["FV/1", "FV/2"] {
        scene.long_invoice(number).await;
    }
    let files = vec![scene.cancelling("FV/1", "K/1"), scene.xml("FV/3"), scene.cancelling("FV/2", "K/2")];
    let results = scene.upload(files, offline(), false).await;
    assert_eq!(outcomes(&results), ["K/1", "FV/3", "K/2"]);
    assert_eq!(results[0].as_ref().unwrap().invoice.sha256, None);

    scene.start();
    for taken in results {
        let filed = scene.world.verdict(taken.unwrap().invoice.id, HOUR).await.invoice;
        assert!(filed.state == State::Accepted && filed.qr.certificate.is_some(), "{filed:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_compares_a_correction_with_a_long_invoice_that_only_it_has() {
    let scene = Scene::stopped().await;
    let cancellations = ["K/1", "K/2"].map(|number| scene.cancelling("FV/1", number));
    let chunks = vec![vec![scene.long_xml("FV/1")], cancellations.into()];
    for dry_run in [true, false] {
        let results = scene.upload_in_chunks(chunks.clone(), IntakeOptions::default(), dry_run).await;
        assert_eq!(outcomes(&results), ["FV/1", "K/1", "invalid-invoice"]);
        let [original, cancellation] = [0, 1].map(|at| results[at].as_ref().unwrap().invoice.total);
        assert_eq!(cancellation.value(), -original.value());
    }
}

#[tokio::test(start_paused = true)]
async fn every_decision_writes_the_correction_of_a_long_invoice() {
    let mut scene = Scene::stopped().await;
    let mut corrections = Vec::new();
    for number in ["FV/1", "FV/2", "FV/3", "FV/4", "FV/5"] {
        let original = scene.long_invoice(number).await;
        let correction = scene.cancellation(number, IntakeOptions::default()).await.id;
        assert!(!scene.invoices().choices(correction).await.unwrap().offline);
        refusal(scene.invoices().issue_offline(correction, decision()).await, "document-pending");
        corrections.push((original, correction));
    }
    scene.resolve_elsewhere(corrections[0].1).await;
    for &(original, _) in &corrections {
        let bytes = scene.invoices().document(original).await.unwrap().1;
        scene.resolve_filed(original, &scene.filed_by_hand(bytes.into()).await).await.unwrap();
    }

    let invoices = scene.invoices();
    let not_filed = invoices.resolve(corrections[0].1, Resolution::NotFiled, decision()).await.unwrap();
    assert!(invoices.choices(corrections[1].1).await.unwrap().offline);
    let issued = invoices.issue_offline(corrections[1].1, decision()).await.unwrap();
    let repeated = scene.cancellation("FV/3", offline()).await;
    assert!(
        not_filed.sha256.is_some() && issued.qr.certificate.is_some() && repeated.qr.certificate.is_some()
    );
    scene.start();
    for (_, correction) in corrections {
        assert_eq!(scene.world.verdict(correction, HOUR).await.invoice.state, State::Accepted);
    }
}

#[tokio::test(start_paused = true)]
async fn at_most_a_thousand_invoices_refer_to_one() {
    let scene = Scene::stopped().await;
    let correction = |at: usize, quoted: &str| {
        let corrects = format!(
            "KOR</RodzajFaktury><DaneFaKorygowanej><DataWystFaKorygowanej>{}</DataWystFaKorygowanej>\
             <NrFaKorygowanej>elsewhere</NrFaKorygowanej>{quoted}</DaneFaKorygowanej>",
            scene.world.today()
        );
        let xml = String::from_utf8(scene.xml(&format!("K/{at}"))).unwrap();
        xml.replace("VAT</RodzajFaktury>", &corrects).into_bytes()
    };
    let number = scene.filed_by_hand(scene.xml("elsewhere")).await;
    let quoted = format!("<NrKSeF>1</NrKSeF><NrKSeFFaKorygowanej>{number}</NrKSeFFaKorygowanej>");
    let mut files: Vec<_> = (0..1001).map(|at| correction(at, &quoted)).collect();
    // A number that no invoice has may be any program's filler.
    files.push(correction(1001, "<NrKSeFN>1</NrKSeFN>"));
    let results = scene.upload(files, IntakeOptions::default(), false).await;
    let refused: Vec<_> =
        results.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref().err()?))).collect();
    let [(1000, Error::InvalidInvoice(findings))] = &refused[..] else { panic!("{:?}", refused.first()) };
    assert_eq!(findings.last().unwrap().rule, "too-many-corrections");
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_adds_up_more_corrections_than_it_can_put_back() {
    let scene = Scene::stopped().await;
    let original = String::from_utf8(scene.xml("FV/1")).unwrap();
    let total = scene
        .upload(vec![original.clone().into()], IntakeOptions::default(), true)
        .await
        .remove(0)
        .unwrap()
        .invoice
        .total;
    let more = |at: usize| {
        let corrects = format!(
            "KOR</RodzajFaktury><DaneFaKorygowanej><DataWystFaKorygowanej>{}</DataWystFaKorygowanej>\
             <NrFaKorygowanej>FV/1</NrFaKorygowanej><NrKSeFN>1</NrKSeFN></DaneFaKorygowanej>",
            scene.world.today()
        );
        original.replace("FV/1", &format!("K/{at}")).replace("VAT</RodzajFaktury>", &corrects).into_bytes()
    };
    let cancellations = ["C/1", "C/2"].map(|number| scene.cancelling("FV/1", number));
    let chunks = vec![vec![original.clone().into()], (0..170).map(more).collect(), cancellations.into()];
    for dry_run in [true, false] {
        let results = scene.upload_in_chunks(chunks.clone(), IntakeOptions::default(), dry_run).await;
        assert_eq!(outcomes(&results[170..]), ["K/169", "C/1", "invalid-invoice"]);
        let cancelled = results[171].as_ref().unwrap().invoice.total;
        assert_eq!(cancelled.value() / total.value(), (-171).into());
    }
}
