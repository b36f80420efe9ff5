//! The console's cookies: the session, a message that crosses one redirect, and the language.

use axum::{
    http::{HeaderMap, HeaderValue, header},
    response::Response,
};
use kwit_core::Environment;

#[derive(Clone, Copy)]
pub(super) enum Cookie {
    Session,
    Message,
    Language,
}

/// The cookies of one request.
#[derive(Clone)]
pub(super) struct CookieJar {
    environment: Environment,
    https: bool,
    sent: Vec<HeaderValue>,
}

impl CookieJar {
    pub fn new(environment: Environment, headers: &HeaderMap) -> Self {
        let says_https = |name| headers.get(name).is_some_and(|it| it.as_bytes().starts_with(b"https"));
        Self {
            environment,
            https: says_https("origin") || says_https("x-forwarded-proto"),
            sent: headers.get_all(header::COOKIE).iter().cloned().collect(),
        }
    }

    pub fn get(&self, cookie: Cookie) -> Option<String> {
        let name = self.name(cookie);
        let pairs = self.sent.iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let mut pairs = pairs.flat_map(|pair| form_urlencoded::parse(pair.trim_ascii()));
        pairs.find(|(found, _)| *found == name).map(|(_, value)| value.into_owned())
    }

    /// `None` removes it. Only the language outlasts the closing of the browser.
    pub fn set(&self, response: &mut Response, cookie: Cookie, value: Option<&str>) {
        let encoded: String = form_urlencoded::byte_serialize(value.unwrap_or_default().as_bytes()).collect();
        let line = format!(
            "{}={encoded}; Path=/console; HttpOnly; SameSite=Lax{}{}",
            self.name(cookie),
            match (cookie, value) {
                (_, None) => "; Max-Age=0",
                (Cookie::Language, _) => "; Max-Age=31536000",
                (Cookie::Session | Cookie::Message, _) => "",
            },
            if self.https { "; Secure" } else { "" },
        );
        response.headers_mut().extend(HeaderValue::try_from(line).ok().map(|it| (header::SET_COOKIE, it)));
    }

    /// Browsers share cookies between ports, so a sandbox beside production needs its own names.
    fn name(&self, cookie: Cookie) -> String {
        match cookie {
            Cookie::Session => format!("kwit_{}_session", self.environment),
            Cookie::Message => format!("kwit_{}_message", self.environment),
            Cookie::Language => "kwit_language".to_owned(),
        }
    }
}
