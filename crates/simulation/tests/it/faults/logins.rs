//! Tokens, public keys and clocks.

use kwit_core::Mode;

use super::prelude::*;

#[test]
fn a_token_is_refreshed_once_before_it_expires() {
    let run = send(Mode::Online, 3).after_another(minutes(13)).run();
    run.accepted().attempts(&[Accepted]).calls(Refresh, 1).calls(Challenge, 0);
}

#[test]
fn a_token_that_expires_at_the_send_is_refreshed() {
    let run = online().with(once(ExpireAccessToken, SendInvoice)).run();
    run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(Refresh, 1).calls(Challenge, 1);
}

#[test]
fn a_revoked_login_is_made_again() {
    let run = online().with(once(RevokeLogin, SendInvoice)).run();
    run.accepted().attempts(&[NotSent, Accepted]).copies(&[200]).calls(Refresh, 1).calls(Challenge, 2);
}

#[test]
fn a_token_lost_on_another_call_costs_no_attempt() {
    for effect in [ExpireAccessToken, RevokeLogin] {
        for (scenario, route) in
            [(online(), OpenOnline), (online(), Route::InvoiceStatus), (batch(), CloseBatch)]
        {
            let run = scenario.with(once(effect.clone(), route)).run();
            run.accepted().attempts(&[Accepted]).copies(&[200]).took(..seconds(2));
        }
    }
}

#[test]
fn a_failed_refresh_falls_back_to_a_login() {
    for effect in [error(500, false), exception(21301), LoseReply] {
        let run = online().after_another(minutes(20)).with(always(effect).on(Refresh)).run();
        run.accepted().attempts(&[Accepted]).calls(Refresh, 1).calls(Redeem, 1).took(..seconds(2));
    }
}

#[test]
fn the_old_token_serves_while_renewing_fails() {
    let down = |route| always(error(503, false)).on(route);
    let run = online().after_another(minutes(13)).with(down(Refresh)).with(down(Challenge)).run();
    run.accepted().took(..seconds(2));
}

#[test]
fn a_lost_redeem_reply_starts_the_login_again() {
    online()
        .with(once(LoseReply, Redeem))
        .run()
        .accepted()
        .attempts(&[Accepted])
        .calls(Challenge, 2)
        .calls(Redeem, 2);
}

#[test]
fn a_slow_login_is_waited_for() {
    let run = online().with(always(SlowLogin { duration: minutes(5) })).run();
    run.accepted().calls(Challenge, 1).took(minutes(5)..minutes(6));
}

#[test]
fn a_login_that_ksef_cancels_is_not_a_bad_credential() {
    for code in [500, 550] {
        online().with(always(Effect::LoginStatus { code }).times(3)).run().accepted().calls(Challenge, 4);
    }
}

#[test]
fn a_refused_credential_blocks_and_a_mended_one_resumes() {
    for (code, problem) in [(415, "no-permission"), (450, "credential-refused"), (480, "security-block")] {
        online()
            .with(always(Effect::LoginStatus { code }))
            .run()
            .first_ends(State::Blocked, problem)
            .attempts(&[]);
    }
    let run = online().with(always(Effect::LoginStatus { code: 415 }).once()).watched_for(minutes(10)).run();
    run.through(State::Blocked).first_ends(State::Accepted, "").copies(&[200]);
}

#[test]
fn a_withdrawn_public_key_is_replaced_at_once() {
    for (scenario, route) in [(online(), TokenLogin), (online(), OpenOnline), (batch(), OpenBatch)] {
        let run = scenario.with(once(WithdrawKey, route)).run();
        run.accepted().attempts(&[Accepted]).calls(PublicKeys, 2).calls(route, 2).took(..seconds(2));
    }
}

#[test]
fn a_skewed_clock_neither_expires_tokens_nor_wastes_them() {
    for by in [hours(-5), minutes(-14), minutes(20), hours(13)] {
        let slow = SlowProcessing { duration: minutes(30) };
        let run = send(Mode::Online, 3).with(always(ClockSkew { by })).with(always(slow)).run();
        run.accepted().calls(Challenge, 1).calls(OpenOnline, 1).calls_at_most(Refresh, 4);
        run.expect(run.ledger.calls.iter().all(|call| call.status != Some(401)), "no 401");
    }
}

#[test]
fn a_clock_that_jumps_after_the_login_does_no_harm() {
    for by in [hours(-5), hours(5)] {
        let run = send(Mode::Online, 3).after_another(minutes(20)).with(always(ClockSkew { by })).run();
        run.accepted().calls_at_most(Refresh, 2).calls_at_most(OpenOnline, 2).took(..seconds(2));
    }
}

/// As API 2.10.0 announces for 2027-06-15.
#[test]
fn logins_outlive_the_end_of_the_old_status_route() {
    let sunset = Detour::new(|request| {
        let url = request.uri().to_string();
        if url.contains("/auth/rev2/") {
            *request.uri_mut() = url.replace("/rev2", "").parse().unwrap();
            return None;
        }
        (url.contains("/auth/") && request.method() == http::Method::GET).then(|| Detour::reply(410, "{}"))
    });
    online().by_way_of(sunset).run().accepted().calls(Challenge, 1).took(..seconds(2));
}
