//! Turns one value into the text of its field, and back. It may depend on `format` and `item`.

mod decimal;
pub(crate) mod input;
pub(crate) mod output;
pub(crate) mod real_input;
pub(crate) mod real_output;

pub(crate) use decimal::Decimal;

use crate::format::{Descriptor, Letter};
use crate::item::Type;

/// Resolves `G` for a type that is not real, and supplies the width and digits that a descriptor leaves out.
#[inline(always)]
pub(crate) fn complete(descriptor: &Descriptor, ty: Type) -> Descriptor {
    let mut complete = *descriptor;
    if descriptor.letter == Letter::G && !matches!(ty, Type::Real(_)) {
        complete.digits = None;
        complete.letter = match ty {
            Type::Logical(_) => Letter::L,
            Type::Character(_) | Type::Wide(_) => Letter::A,
            _ => Letter::I,
        };
        if complete.letter == Letter::A && complete.width == Some(0) {
            complete.width = None;
        }
    }
    if complete.width.is_some() {
        return complete;
    }
    let size = ty.size();
    complete.width = Some(match complete.letter {
        Letter::A | Letter::Dt(_) => match ty {
            Type::Wide(length) => length,
            _ => size,
        },
        Letter::L => 1,
        Letter::I | Letter::B | Letter::O | Letter::Z => match size {
            ..=2 => 7,
            3..=4 => 12,
            5..=8 => 23,
            _ => 44,
        },
        Letter::F | Letter::E | Letter::En | Letter::Es | Letter::Ex | Letter::D | Letter::G => {
            let (width, digits) = match size {
                4 => (15, 7),
                16 => (42, 33),
                _ => (25, 16),
            };
            complete.digits = Some(digits);
            width
        }
    });
    complete
}
