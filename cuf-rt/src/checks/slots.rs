//! The launch rules, on slots that are constants.

use std::mem::offset_of;

use super::Facts;
use crate::{Dim3, Integer};
use cuf_abi::rules::{Limits, Message};

#[track_caller]
pub const fn grid<T: Slot>(facts: &Facts, slot: &T) {
    require(facts.rules.check_grid(read(slot)));
}

#[track_caller]
pub const fn block<T: Slot>(facts: &Facts, slot: &T) {
    require(facts.rules.check_block(read(slot), &Limits::ANY_GPU));
}

#[track_caller]
pub const fn shared<T: Slot + Integer>(facts: &Facts, slot: &T) {
    require(facts.rules.check_shared(number(slot), &Limits::ANY_GPU));
}

/// An integer of any type.
pub const fn number<T: Slot + Integer>(value: &T) -> i128 {
    read(value)[0]
}

#[track_caller]
const fn require(outcome: Result<(), Message>) {
    if let Err(text) = outcome {
        panic!("{}", text.as_str());
    }
}

/// Where a slot's type keeps its numbers, since a `const fn` cannot call a trait's methods.
///
/// # Safety
/// Each part must be an integer inside the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a grid or a block",
    label = "expected an integer, a tuple of two or three integers, or a `Dim3`"
)]
pub unsafe trait Slot {
    const PARTS: &[Part];
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    offset: usize,
    bytes: usize,
    is_signed: bool,
}

impl Part {
    const fn of<T: Slot>(offset: usize) -> Self {
        Self { offset: offset + T::PARTS[0].offset, ..T::PARTS[0] }
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        // SAFETY: the part is the whole integer.
        #[diagnostic::do_not_recommend]
        unsafe impl Slot for $ty {
            const PARTS: &[Part] = &[Part { offset: 0, bytes: size_of::<$ty>(), is_signed: <$ty>::MIN != 0 }];
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

// SAFETY: each part is that of a field, at the field's offset.
#[diagnostic::do_not_recommend]
unsafe impl<X: Slot, Y: Slot> Slot for (X, Y) {
    const PARTS: &[Part] = &[Part::of::<X>(offset_of!(Self, 0)), Part::of::<Y>(offset_of!(Self, 1))];
}

// SAFETY: likewise.
#[diagnostic::do_not_recommend]
unsafe impl<X: Slot, Y: Slot, Z: Slot> Slot for (X, Y, Z) {
    const PARTS: &[Part] =
        &[Part::of::<X>(offset_of!(Self, 0)), Part::of::<Y>(offset_of!(Self, 1)), Part::of::<Z>(offset_of!(Self, 2))];
}

// SAFETY: likewise.
#[diagnostic::do_not_recommend]
unsafe impl Slot for Dim3 {
    const PARTS: &[Part] = &[
        Part::of::<u32>(offset_of!(Self, x)),
        Part::of::<u32>(offset_of!(Self, y)),
        Part::of::<u32>(offset_of!(Self, z)),
    ];
}

const fn read<T: Slot>(slot: &T) -> [i128; 3] {
    let mut numbers = [1; 3];
    let mut axis = 0;
    while axis < T::PARTS.len() {
        let Part { offset, bytes, is_signed } = T::PARTS[axis];
        // SAFETY: `Slot` promises an integer there, and integers have no padding.
        let part = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(slot).cast::<u8>().add(offset), bytes) };
        let (mut bits, mut byte) = (0u128, 0);
        while byte < bytes {
            bits = bits << 8 | part[if cfg!(target_endian = "big") { byte } else { bytes - 1 - byte }] as u128;
            byte += 1;
        }
        let unused = 128 - 8 * bytes;
        numbers[axis] = match bits as i128 {
            number if is_signed => number << unused >> unused,
            ..0 => i128::MAX,
            number => number,
        };
        axis += 1;
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_slot_is_read_as_written() {
        assert_eq!(read(&200u8), [200, 1, 1]);
        assert_eq!(read(&(-3i8, u64::MAX)), [-3, u64::MAX.into(), 1]);
        assert_eq!(read(&(7u16, -70_000i64, u128::MAX)), [7, -70_000, i128::MAX]);
        assert_eq!(read(&Dim3::new(4, 5, 6)), [4, 5, 6]);
    }
}
