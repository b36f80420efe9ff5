use kwit_engine::BacklogStatus;

use super::*;

impl Scene {
    async fn backlog(&self) -> BacklogStatus {
        self.world.engine.monitoring(ALL).status(None).await.unwrap().backlogs.remove(0)
    }

    /// The forecast is within a third of what the queue then takes.
    async fn assert_forecast_holds(&self) {
        let (backlog, start) = (self.backlog().await, Instant::now());
        while self.count(State::Queued).await > 0 {
            sleep(SECOND).await;
        }
        let ratio = backlog.drain_seconds as f64 / start.elapsed().as_secs_f64();
        assert!(
            backlog.seconds_per_invoice.is_some() && (0.67..1.33).contains(&ratio),
            "{ratio}, {backlog:?}"
        );
    }
}

fn slow_uploads() -> Fault {
    Fault::new(SlowReply { by: SignedDuration::from_secs(10) }).on(FrPaRoute::FlowUpload)
}

#[tokio::test(start_paused = true)]
async fn before_anything_has_gone_an_invoice_is_taken_to_need_a_second() {
    let scene = Scene::new(Way::France, []).await;
    scene.queue("buyer", 30).await;
    let backlog = scene.backlog().await;
    assert_eq!((backlog.drain_seconds, backlog.seconds_per_invoice), (30, None));
}

#[tokio::test(start_paused = true)]
async fn the_forecast_follows_the_measured_pace_and_not_the_idle_time_before() {
    let scene = Scene::new(Way::France, [slow_uploads()]).await;
    let _node = scene.world.start();
    for earlier in ["one", "two"] {
        scene.queue(earlier, 1).await;
        sleep(150 * SECOND).await;
    }
    scene.queue("buyer", 300).await;
    sleep(125 * SECOND).await;
    scene.assert_forecast_holds().await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_ksef_slows_the_forecast_of_online_invoices_but_not_of_a_batch() {
    let world = World::new(Setup::default()).await;
    let slow =
        Fault::new(SlowReply { by: SignedDuration::from_secs(10) }).on(kwit_sandbox::KsefRoute::SendInvoice);
    world.sandbox.script(slow).unwrap();
    let scene = Scene { world, way: Way::France };
    for number in 0..30 {
        scene.world.submit(&format!("online {number}"), Mode::Online).await;
    }
    let node = scene.world.start();
    sleep(65 * SECOND).await;
    node.stop().await;
    let before = scene.backlog().await.drain_seconds;
    for number in 0..30 {
        scene.world.submit(&format!("batch {number}"), Mode::Batch).await;
    }
    assert_eq!(scene.backlog().await.drain_seconds, before);
    assert!((200..270).contains(&before), "{before}");
}
