//! Which addresses a webhook may call.

use kwit_outbound::{Url, names_private_address};

const MAX_URL: usize = 2000;

pub(super) const PRIVATE: &str = "The address is private or local, and `webhooks.allow_private` is off.";

/// Checks all that can be told without resolving a name. A literal IP address is never resolved,
/// so this runs before every call too.
pub(super) fn check_url(text: &str, allow_private: bool) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("`url` must be a full address that starts with https:// or http://.")?;
    if url.as_str().len() > MAX_URL {
        return Err("`url` may have at most 2000 characters.");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("`url` may not hold a user name or password. Check the signature instead.");
    }
    if !allow_private && names_private_address(&url) {
        return Err(PRIVATE);
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_hides_a_local_address() {
        for host in [
            "127.0.0.1",
            "127.1",
            "0x7f.1",
            "2130706433",
            "017700000001",
            "127.0.0.1.",
            "[::1]",
            "[::ffff:7f00:1]",
        ] {
            let url = format!("http://{host}:8000/hook");
            assert_eq!(check_url(&url, false), Err(PRIVATE), "{host}");
            assert!(check_url(&url, true).is_ok(), "{host}");
        }
    }

    #[test]
    fn only_plain_web_addresses_are_taken() {
        assert!(check_url(" https://hooks.example/kwit?a=1\n", false).is_ok());
        let long = format!("https://hooks.example/{}", "a".repeat(MAX_URL));
        for url in ["", "hooks.example", "ftp://hooks.example", "https://a:b@hooks.example", &long] {
            assert!(check_url(url, true).is_err(), "{url}");
        }
    }
}
