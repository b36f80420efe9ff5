use kwit_sandbox::SmtpRoute::*;

use super::*;

/// Sends 60 mails, none of which may need a second attempt or show a problem. Gives the connections
/// that were asked for.
async fn connections(scene: &Scene) -> usize {
    let (ids, before) = (scene.queue("buyer", 60).await, scene.calls(SmtpConnect));
    let _node = scene.world.start();
    scene.time_to_accept(&ids).await;
    for id in ids {
        let detail = scene.world.invoice(id).await;
        assert!(
            detail.attempts.len() == 1 && detail.history.iter().all(|it| it.problem.is_none()),
            "{detail:#?}"
        );
    }
    assert_eq!(scene.world.sandbox.ledger().unwrap().mails.len(), 60);
    sleep(10 * SECOND).await;
    scene.calls(SmtpConnect) - before
}

#[tokio::test(start_paused = true)]
async fn connections_are_used_again_and_closed_when_idle() {
    let scene = Scene::new(Way::Mail, []).await;
    assert!(connections(&scene).await <= 20);
    assert_eq!(scene.calls(SmtpQuit), scene.calls(SmtpConnect));
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_the_relay_has_given_up_costs_no_attempt() {
    for effect in [LoseRequest, Exception { code: 421, after_effect: false }] {
        // The second mail is the first on a connection that has been used.
        let scene = Scene::new(Way::Mail, [Fault::new(effect).on(SmtpMail).skip(1).once()]).await;
        connections(&scene).await;
        assert_eq!(scene.calls(SmtpMail), 1 + 60 + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_relay_that_allows_three_connections_is_not_pressed_for_more() {
    let busy = Fault::new(Exception { code: 421, after_effect: false }).on(SmtpConnect).skip(3);
    let asked = connections(&Scene::new(Way::Mail, [busy]).await).await;
    assert!((4..=8).contains(&asked), "{asked}");
}
