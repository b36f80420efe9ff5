//! Logging in to a relay by OAuth.

use kwit_sandbox::{SmtpEffect::PasswordsOff, SmtpRoute};
use serde_json::{Value, json};

use super::*;

impl Scene {
    async fn change(&self, mut fields: Value) -> Result<(), String> {
        (fields["channel"], fields["tax_id"]) = ("DE-XRECHNUNG".into(), SELLER.into());
        let changed =
            self.world.engine.credentials(ALL).put(None, serde_json::from_value(fields).unwrap()).await;
        changed.map(drop).map_err(|error| error.to_string())
    }

    async fn switch_to_oauth(&self) {
        let url = "https://login.example/smtp/token";
        let oauth = json!({"smtp_token_url": url, "smtp_client_id": "kwit", "smtp_client_secret": "hush"});
        self.change(oauth).await.unwrap();
    }

    fn tokens(&self) -> usize {
        self.ledger().calls.iter().filter(|call| call.route == SmtpRoute::SmtpToken).count()
    }
}

#[tokio::test(start_paused = true)]
async fn when_passwords_end_oauth_takes_over_and_one_token_serves_for_its_hour() {
    let scene = Scene::new(&["mail"], [Fault::new(PasswordsOff)]).await;
    let held = scene.after(MINUTE, scene.to_mailbox("RE-0").await).await;
    assert!(held.invoice.problem.unwrap().next_step.contains("smtp_token_url"));

    scene.switch_to_oauth().await;
    for (number, wait, tokens) in [("RE-1", 20 * MINUTE, 1), ("RE-2", HOUR, 1), ("RE-3", MINUTE, 2)] {
        assert_eq!(state_and_code(&scene.after(wait, scene.to_mailbox(number).await).await), ACCEPTED);
        assert_eq!(scene.tokens(), tokens);
    }
    assert_eq!(scene.copies(), (0, 4));
}

#[tokio::test(start_paused = true)]
async fn a_refused_token_is_renewed_once_and_a_refused_client_is_named() {
    let expired = Fault::new(ExpireAccessToken).on(SmtpRoute::SmtpAuth);
    let no_client = Fault::new(LoginStatus { code: 401 }).on(SmtpRoute::SmtpToken);
    for (faults, words) in [
        (vec![expired.clone().once()], None),
        (vec![expired.clone()], Some("refuses the OAuth token")),
        (vec![expired, no_client], Some("gives no token")),
    ] {
        let scene = Scene::new(&["mail"], []).await;
        scene.switch_to_oauth().await;
        faults.into_iter().for_each(|fault| _ = scene.world.sandbox.script(fault).unwrap());
        let invoice = scene.after(MINUTE, scene.to_mailbox("RE-1").await).await.invoice;
        assert_eq!(invoice.state, if words.is_some() { State::Blocked } else { State::Accepted });
        assert!(words.is_none_or(|it| invoice.problem.unwrap().message.contains(it)), "{words:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_secret_follows_no_change_of_server_and_a_password_replaces_it() {
    let scene = Scene::new(&["mail"], []).await;
    scene.switch_to_oauth().await;
    for change in
        [json!({"smtp_token_url": "https://other.example/smtp/token"}), json!({"smtp_host": "other.example"})]
    {
        assert!(scene.change(change).await.unwrap_err().contains("give `smtp_client_secret` again"));
    }
    scene.change(json!({"smtp_password": "hush"})).await.unwrap();
    assert_eq!(state_and_code(&scene.after(2 * HOUR, scene.to_mailbox("RE-1").await).await), ACCEPTED);
    assert_eq!(scene.tokens(), 1);
}
