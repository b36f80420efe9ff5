//! Documents and receipts are stored compressed, each as one Zstandard frame.

use std::cell::RefCell;

use zstd::{
    bulk::{Compressor, Decompressor},
    zstd_safe::get_frame_content_size,
};

use super::{FromValue, ToValue, Value};
use crate::{Error, Result};

/// On a file of a few kilobytes, level 1 saves a sixth more and takes twice as long, also to read.
const LEVEL: i32 = -1;

thread_local! {
    // Setting up a context costs more than a small file does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Bytes as they are stored. Callers make it before their transaction, which keeps that short.
#[derive(Debug, Clone)]
pub struct Packed(Box<[u8]>);

impl Packed {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let frame = COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.set_compression_level(LEVEL).and_then(|()| compressor.compress(bytes))
        });
        frame.map(|frame| Self(frame.into())).map_err(|error| Error::Database(error.to_string()))
    }

    pub fn unpack(&self) -> Result<Vec<u8>> {
        unpack(&self.0).ok_or(Error::Corrupt("a packed file"))
    }

    /// For keeping it outside the store for a while.
    pub fn frame(&self) -> &[u8] {
        &self.0
    }

    pub fn from_frame(frame: Vec<u8>) -> Self {
        Self(frame.into())
    }
}

impl FromValue for Packed {
    fn from_value(value: Value<'_>) -> Option<Self> {
        Vec::from_value(value).map(Self::from_frame)
    }
}

impl ToValue for Packed {
    fn to_value(&self) -> Value<'_> {
        self.0.to_value()
    }
}

/// Reads a column that was written as [`Packed`].
pub(crate) struct Unpacked(pub Vec<u8>);

impl FromValue for Unpacked {
    fn from_value(value: Value<'_>) -> Option<Self> {
        let Value::Bytes(frame) = value else { return None };
        unpack(&frame).map(Self)
    }
}

fn unpack(frame: &[u8]) -> Option<Vec<u8>> {
    let size = u32::try_from(get_frame_content_size(frame).ok()??).ok()?;
    DECOMPRESSOR.with_borrow_mut(|it| it.decompress(frame, size as usize)).ok()
}
