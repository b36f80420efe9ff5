//! What a node runs on: the engine's handle, its settings, its loops and the machine's clock.

mod background;
mod config;
mod engine;
mod system;

pub(crate) use self::system::offload;
pub use self::{
    config::Config,
    engine::{Engine, Networks},
    system::{SystemClock, SystemRandom},
};
