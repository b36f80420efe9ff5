//! What a node runs on: the engine's handle, its settings, its loops and the machine's clock.

mod background;
mod channels;
mod config;
mod engine;
mod fair_semaphore;
mod gather;
mod opened_keys;
mod shared_buffer;
mod slow_work;
mod system;
mod validators;
mod work_queue;

pub(crate) use self::gather::Gatherer;
pub use self::{
    config::Config,
    engine::{Engine, Networks},
    fair_semaphore::{BySize, FairSemaphore, Share},
    opened_keys::ClosedKey,
    system::{SystemClock, SystemRandom},
};
pub(crate) use self::{
    config::DEFAULT_EGRESS,
    opened_keys::OpenedKey,
    shared_buffer::SharedBuffer,
    slow_work::SlowWork,
    system::{lock, offload},
    validators::{WhenBusy, Work},
    work_queue::{WorkQueue, work_through},
};
