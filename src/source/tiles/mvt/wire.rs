//! The little of Protocol Buffers that vector tiles use.

use crate::source::varint::take as varint;

/// The value of one field of a message.
#[derive(Clone, Copy)]
pub(super) enum Wire<'a> {
    Varint(u64),
    Bytes(&'a [u8]),
    Fixed32([u8; 4]),
    Fixed64([u8; 8]),
}

/// Takes a field's number and value off the front of a message, unless it is malformed.
#[inline(always)]
pub(super) fn field<'a>(bytes: &mut &'a [u8]) -> Option<(u64, Wire<'a>)> {
    let key = varint(bytes)?;
    let value = match key & 7 {
        0 => Wire::Varint(varint(bytes)?),
        2 => {
            let length = varint(bytes)?.try_into().ok()?;
            Wire::Bytes(bytes.split_off(..length)?)
        }
        1 => Wire::Fixed64(*bytes.split_off(..8)?.first_chunk()?),
        5 => Wire::Fixed32(*bytes.split_off(..4)?.first_chunk()?),
        _ => return None,
    };
    (key >= 8).then_some((key >> 3, value))
}

/// A packed list of numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Packed<'a>(&'a [u8]);

impl<'a> Packed<'a> {
    /// Nothing if its last number is cut short.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        bytes.last().is_none_or(|last| *last < 0x80).then_some(Self(bytes))
    }
}

impl Iterator for Packed<'_> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        // Steps of one byte and of two are about as common, so a branch between them would often be mispredicted.
        if let [first, second, ..] = *self.0
            && first & second < 0x80
        {
            let is_long = first >> 7;
            self.0 = &self.0[1 + usize::from(is_long)..];
            return Some(u32::from(first & 0x7f) | u32::from(second & is_long.wrapping_neg()) << 7);
        }
        // One that is too long becomes a number that no command or index can be.
        (!self.0.is_empty()).then(|| varint(&mut self.0).map_or(u32::MAX, |value| value as u32))
    }
}
