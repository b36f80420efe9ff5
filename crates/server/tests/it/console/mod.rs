//! The console: over plain HTTP here, and in a real browser in `browser`.

mod books;
mod browser;
mod changes;
mod copies;
mod credentials;
mod decisions;
mod exports;
mod folders;
mod inbox;
mod leaving;
mod pages;
mod payments;
mod rig;
mod sessions;
mod stripe;
mod walls;
mod webhooks;
