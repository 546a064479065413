//! Storage association: the members of `common` and `equivalence`, and strings that a dummy cuts to another length.

use cuf_abi::limits;

use super::{Binding, View};
use crate::arena::Id;
use crate::ir::{Binary, Value};
use crate::lower::layout::{CONSTANT_BYTES, constant_extents, element_count};
use crate::lower::string::SizedType;
use crate::lower::{FunctionLowerer, LibraryLowerer, Outcome};
use crate::sema::program::Variable;
use crate::source::Diagnostic;

fn count_of(variable: &Variable) -> u64 {
    element_count(&constant_extents(&variable.shape))
}

impl FunctionLowerer<'_> {
    /// A member reaches to the end of the storage, since old code declares `a(1)`, or passes a block by its first.
    pub(super) fn overlaid(&mut self, member: &Variable, storage: Id<Variable>, offset: u64) -> Outcome<View> {
        let most = if self.options.large_arrays { 1 << 60 } else { limits::ARRAY_ELEMENTS };
        if count_of(member) > most {
            let message =
                format!("`{}` has {} elements, more than 32-bit offsets reach", member.name, count_of(member));
            return Err(self.error(message).help("build with `large_arrays`"));
        }
        let Binding::View(whole) = self.binding(storage)? else { return Err(self.unexpected("this shared storage")) };
        self.make_raw(whole.origin.address.region);
        let mut origin = whole.origin.part(member.ty, offset);
        origin.is_volatile = member.is_volatile;
        let storage = &self.program.variables[storage];
        let bytes = self.layouts.bytes(storage.ty) * count_of(storage) - offset;
        let room = bytes.checked_div(self.layouts.bytes(member.ty)).unwrap_or(count_of(member));
        let view = self.fixed_view(&member.name, origin, &member.shape.constant_bounds().unwrap_or_default());
        Ok(View { length: self.wide(room.min(most) as i64), ..view })
    }

    /// The characters from a contiguous view's first string on, as strings of another length. An array dummy of
    /// explicit shape or assumed size sees its argument so.
    pub fn cut_anew(&mut self, view: View, wanted: SizedType) -> View {
        let given = self.length_of(view.origin.sized_type()).value;
        let length = self.length_of(wanted).value;
        if given == length {
            return view;
        }
        let start = self.wide(0);
        self.cut_from(view, start, wanted)
    }

    /// Likewise, but without this many characters at its start.
    pub fn cut_from(&mut self, view: View, start: Value, wanted: SizedType) -> View {
        let given = self.length_of(view.origin.sized_type()).value;
        let length = self.length_of(wanted).value;
        let room = if self.is_dense(&view) { self.room(&view) } else { self.wide(1) };
        let characters = self.builder.multiply(room, given);
        let characters = self.builder.subtract(characters, start);
        let divisor = self.builder.binary_constant(Binary::Max, length, 1);
        let count = self.builder.binary(Binary::Divide, characters, divisor);
        let most = self.wide(limits::ARRAY_ELEMENTS as i64);
        let has_characters = self.truth(length);
        let count = self.builder.select(has_characters, count, most);
        let count = if self.options.large_arrays { count } else { self.builder.binary(Binary::Min, count, most) };
        let first = self.element_at(&view, &[]);
        let origin = self.skipping(&first, start).as_type(wanted);
        let (one, exists) = (self.wide(1), self.exists(&view));
        let cut = self.packed_view(&view.name, origin, &[(one, count)]);
        View { length: self.builder.select(exists, cut.length, view.length), is_trusted: exists, ..cut }
    }

    /// Whether two different variables have some bytes in common.
    pub fn share_storage(&self, a: Id<Variable>, b: Id<Variable>) -> bool {
        self.program.share_storage(a, b, |ty| self.layouts.bytes(ty))
    }
}

impl LibraryLowerer<'_> {
    /// The first contents of shared storage, from its members and their offsets. Empty if it is all zeros.
    pub fn overlaid_contents(&self, storage: &Variable, members: &[(&Variable, u64)]) -> Outcome<Vec<u8>> {
        let mut contents = Vec::new();
        for &(member, offset) in members {
            let too_large = || {
                let message = format!(
                    "`{}` has an initial value, so its storage can take at most {CONSTANT_BYTES} bytes",
                    member.name
                );
                Diagnostic::unsupported(member.span, message).help("assign it in a statement")
            };
            let bytes =
                self.layouts.encode(member.ty, member.initial.as_ref(), count_of(member)).ok_or_else(too_large)?;
            if contents.is_empty() && bytes.iter().any(|&byte| byte != 0) {
                contents = self.layouts.encode(storage.ty, None, count_of(storage)).ok_or_else(too_large)?;
            }
            for (known, byte) in contents.iter_mut().skip(offset as usize).zip(bytes).filter(|(_, byte)| *byte != 0) {
                if *known != 0 && *known != byte {
                    let message =
                        format!("`{}` shares its storage with a variable that has another initial value", member.name);
                    return Err(
                        Diagnostic::error(member.span, message).help("remove one: compilers differ in which they keep")
                    );
                }
                *known = byte;
            }
        }
        Ok(contents)
    }
}
