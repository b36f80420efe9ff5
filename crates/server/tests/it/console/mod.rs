//! The console: over plain HTTP here, and in a real browser in `browser`.

mod browser;
mod changes;
mod credentials;
mod decisions;
mod exports;
mod inbox;
mod pages;
mod rig;
mod sessions;
mod stripe;
mod walls;
mod webhooks;
