//! What a node runs on: the engine's handle, its settings, its loops and the machine's clock.

mod background;
mod channels;
mod config;
mod engine;
mod gather;
mod system;
mod work_queue;

pub(crate) use self::gather::Gatherer;
pub use self::{
    config::Config,
    engine::{Engine, Networks},
    system::{SystemClock, SystemRandom},
};
pub(crate) use self::{
    system::offload,
    work_queue::{WorkQueue, work_through},
};
