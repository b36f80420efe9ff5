//! Clients, and what belongs to each: API keys, console sessions, credentials and API limits.

mod api_limits;
mod clients;
mod credentials;
mod enrollments;
mod keychains;
mod keys;
mod mail;
mod replacements;
mod sessions;

pub use self::{
    api_limits::CallLog,
    clients::Client,
    credentials::{AddedBy, Credential, CredentialRecord, CredentialStatus},
    enrollments::{Enrollment, EnrollmentStatus, UpkeepLock},
    keys::{ApiKey, Scope},
    mail::ClientMail,
    replacements::{Replacement, ReplacementLogin, ReplacementStatus},
};
