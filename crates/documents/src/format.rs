//! Which document format each channel takes.

use kwit_core::Channel;

use crate::{
    en16931::{Profile, profiles},
    fa3,
};

pub(crate) enum Format {
    Fa3,
    /// UBL or CII, as the channel's profile restricts them.
    En16931(&'static Profile),
}

impl Format {
    pub fn of(channel: Channel) -> Self {
        if channel == fa3::CHANNEL {
            return Self::Fa3;
        }
        Self::En16931(profiles::of(channel).expect("every other channel is listed in `en16931::profiles`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The compiler cannot tell that a new channel's profile was left out of the list, so this test does.
    #[test]
    fn every_channel_has_a_format() {
        for &channel in Channel::ALL {
            Format::of(channel);
        }
    }
}
