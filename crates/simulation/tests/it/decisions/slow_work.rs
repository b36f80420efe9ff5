//! Keys are opened, and large originals are read, between transactions. The results must be the same.

use futures_util::future::join;
use kwit_engine::{Format, Intake, Submission};

use super::*;

impl Scene {
    /// More than one transaction may parse.
    async fn long_invoice(&self, number: &str) -> InvoiceId {
        let xml = String::from_utf8(self.xml(number)).unwrap() + &format!("<!--{}-->", " ".repeat(600_000));
        self.world.hand_in(xml.into(), IntakeOptions::default()).await.unwrap().invoice.id
    }

    fn cancelling(&self, of: &str, number: &str) -> Vec<u8> {
        let correction = json!({
            "number": number, "issue_date": self.world.today(),
            "corrects": [{"number": of}], "correction": {"cancel": true},
        });
        correction.to_string().into()
    }

    async fn upload(&self, files: Vec<Vec<u8>>, options: IntakeOptions, dry_run: bool) -> Vec<Intake> {
        let submission = |bytes: Vec<u8>| Submission {
            format: Format::of(&bytes),
            bytes,
            options: options.clone(),
            name: None,
        };
        let upload = self.world.engine.intake(ALL).begin_upload(dry_run);
        let checked = upload.check(files.into_iter().map(submission).collect()).await.unwrap();
        let results = upload.store(checked).await.unwrap();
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
