//! The console: over plain HTTP here, and in a real browser in `browser`.

mod books;
mod browser;
mod changes;
mod copies;
mod credentials;
mod decisions;
mod exports;
mod first_steps;
mod folders;
mod forms;
mod inbox;
mod languages;
mod leaving;
mod lists;
mod office;
mod pages;
mod payments;
mod rig;
mod sessions;
mod stripe;
mod truth;
mod uploads;
mod walls;
mod webhooks;
