//! Numbers of varying length, as in Protocol Buffers.

use crate::source::varint;
use crate::sphere::fixed::Position;

pub trait Put {
    fn put(&mut self, number: u64);
    fn put_signed(&mut self, number: i64);
    /// With their length in front.
    fn put_bytes(&mut self, bytes: &[u8]);
    /// The steps of a level's grid from one position to another.
    fn put_step(&mut self, from: Position, to: Position, level: u8);
}

impl Put for Vec<u8> {
    fn put(&mut self, number: u64) {
        varint::put(self, number);
    }

    fn put_signed(&mut self, number: i64) {
        self.put((number << 1 ^ number >> 63) as u64);
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    fn put_step(&mut self, from: Position, to: Position, level: u8) {
        self.put_signed((to[0] - from[0]) >> level);
        self.put_signed((to[1] - from[1]) >> level);
    }
}

/// What is yet to be read. Whatever is cut short or out of range is `None`.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// If it holds nothing else.
    pub fn numbers_left(&self) -> usize {
        self.0.iter().filter(|byte| **byte < 0x80).count()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        varint::take(&mut self.0)?.try_into().ok()
    }

    pub fn signed(&mut self) -> Option<i64> {
        self.number().map(|number: u64| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length: usize = self.number()?;
        self.0.split_off(..length)
    }

    pub fn step(&mut self, from: Position, level: u8) -> Option<Position> {
        let mut along = |start: i64| start.checked_add(self.signed()?.checked_mul(1 << level)?);
        Some([along(from[0])?, along(from[1])?])
    }
}
