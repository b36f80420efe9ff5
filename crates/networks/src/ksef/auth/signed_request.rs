//! A look at a login request that comes back signed, before it is spent. KSeF judges the signature.

use kwit_core::Problem;
use quick_xml::{Reader, events::Event};

use super::credential::Context;
use crate::ksef::problems;

/// Some programs put the request into the signature as Base64, so one that shows no context passes.
pub fn check(signed: &str, context: &Context) -> Result<(), Box<Problem>> {
    let (mut reader, mut is_signed, mut is_in_context) = (Reader::from_str(signed), false, false);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                is_signed |= tag.local_name().as_ref() == "SignatureValue";
                is_in_context |= tag.local_name().as_ref() == "ContextIdentifier";
            }
            Ok(Event::End(_)) => is_in_context = false,
            Ok(Event::Text(text)) if is_in_context && !["", &context.value].contains(&text.trim()) => {
                return Err(Box::new(problems::signed_for_another(text.trim(), &context.value)));
            }
            Ok(Event::Eof) if is_signed => return Ok(()),
            Ok(Event::Eof) | Err(_) => return Err(Box::new(problems::not_signed())),
            Ok(_) => {}
        }
    }
}
