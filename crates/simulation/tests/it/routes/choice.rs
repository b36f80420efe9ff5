use super::*;

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_never_falls_back_to_the_other_route() {
    let scene = Scene::new(&["phoss", "mail"], [once(HandOffRoute::PhossSubmit, LoseRequest)]).await;
    let id = scene.to_peppol("RE-1").await;
    assert_eq!(state_and_code(&scene.outcome(id).await), (State::Blocked, "absence-unproven"));

    scene.enrol(&["mail"]).await;
    assert_eq!(state_and_code(&scene.retried(id).await), (State::Blocked, "route-gone"));
    assert_eq!(state_and_code(&scene.sent_again(id).await), (State::Blocked, "route-gone"));
    assert_eq!(scene.copies(), (0, 0));

    // A new invoice to the same buyer does have a way, through the portal.
    assert_eq!(state_and_code(&scene.after(MINUTE, scene.to_peppol("RE-2").await).await), ACCEPTED);
    assert_eq!(scene.ledger().mails[0].to, ["in@portal.example"]);

    scene.enrol(&["peppyrus", "mail"]).await;
    assert_eq!(state_and_code(&scene.retried(id).await), ACCEPTED);
    assert_eq!(scene.copies(), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn one_routes_outage_does_not_hold_up_the_other() {
    for (down, by_mail_first) in [(kwit_sandbox::Network::SMTP, true), (kwit_sandbox::Network::PHOSS, false)]
    {
        let scene = Scene::new(&["phoss", "mail"], [Fault::new(Refuse).at(down).lasting(minutes(360))]).await;
        let (held, free) = match by_mail_first {
            true => (scene.to_mailbox("RE-1").await, scene.to_peppol("RE-2").await),
            false => (scene.to_peppol("RE-1").await, scene.to_mailbox("RE-2").await),
        };
        assert_eq!(state_and_code(&scene.after(MINUTE, free).await), ACCEPTED);
        assert_eq!(scene.world.invoice(held).await.invoice.state, State::Queued);
        let detail = scene.after(7 * HOUR, held).await;
        assert_eq!((state_and_code(&detail), detail.attempts.len()), (ACCEPTED, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn an_invoice_with_no_route_is_blocked_before_any_attempt() {
    let scene = Scene::new(&["phoss"], []).await;
    let id = scene.to_mailbox("RE-1").await;
    let detail = scene.after(MINUTE, id).await;
    assert_eq!((state_and_code(&detail), detail.attempts.len()), ((State::Blocked, "no-route"), 0));
    scene.enrol(&["phoss", "mail"]).await;
    assert_eq!(state_and_code(&scene.retried(id).await), ACCEPTED);
}

#[tokio::test(start_paused = true)]
async fn a_refused_login_blocks_until_it_works_again() {
    for way in ["phoss", "peppyrus", "mail"] {
        let scene = Scene::new(&[way], [Fault::new(LoginStatus { code: 401 }).lasting(minutes(20))]).await;
        let id = scene.to_peppol("RE-1").await;
        assert_eq!(state_and_code(&scene.after(MINUTE, id).await), (State::Blocked, "credential-refused"));
        let again = peppol::credential("DE-XRECHNUNG", SELLER, &[way]);
        let refused = scene.world.engine.credentials(ALL).put(None, again).await.unwrap_err();
        assert_eq!((refused.slug(), scene.copies()), ("credential-refused", (0, 0)));
        assert_eq!(state_and_code(&scene.outcome(id).await), ACCEPTED, "{way}");
    }
}
