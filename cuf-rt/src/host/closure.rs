//! Closures that stand for dummy procedures.
//!
//! A closure gets copies of its arguments. Fortran may pass one array twice, or one that another thread can reach, and
//! no reference to such memory could keep Rust's promises.

use std::slice;

use cuf_abi::runtime::Piece;

use super::Call;
use super::argument::Data;
use crate::error::fail;
use crate::{Element, Result};

/// The arguments of one call of a closure, and then the place for a function's result.
pub struct Given<'a>(&'a [Piece]);

impl Given<'_> {
    fn start<T>(&self, position: usize) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0[position].address as usize)
    }

    fn len<T>(&self, position: usize) -> usize {
        (self.0[position].bytes as usize).checked_div(size_of::<T>()).unwrap_or(0)
    }

    /// A copy of a scalar.
    pub fn scalar<T: Element>(&self, position: usize) -> T {
        assert_eq!(self.0[position].bytes as usize, size_of::<T>(), "a stub knows the types of its interface");
        // SAFETY: a piece is valid for its bytes, and any bytes are an `Element`.
        unsafe { self.start::<T>(position).read_unaligned() }
    }

    /// A copy of an array, or of a string's bytes.
    pub fn array<T: Element>(&self, position: usize) -> Vec<T> {
        let start = self.start::<T>(position);
        // SAFETY: as in `scalar`, and each element lies within those bytes.
        (0..self.len::<T>(position)).map(|index| unsafe { start.add(index).read_unaligned() }).collect()
    }

    /// An array's extents.
    pub fn extents<const RANK: usize>(&self, position: usize) -> [usize; RANK] {
        let Piece { extents, rank, .. } = self.0[position];
        // SAFETY: a piece has as many extents as its rank says.
        let extents = unsafe { slice::from_raw_parts(extents, rank as usize) };
        std::array::from_fn(|dimension| extents[dimension] as usize)
    }

    /// Gives an argument or the result its new value. `name` is the dummy procedure's.
    pub fn store<T: Element>(&self, position: usize, values: &[T], name: &str) -> Result<()> {
        let Piece { bytes, is_written, .. } = self.0[position];
        assert_eq!(is_written, 1, "a stub knows the intents of its interface");
        if size_of_val(values) != bytes as usize {
            let (given, wanted) = (values.len(), self.len::<T>(position));
            fail!(Shape, "the closure for `{name}` returned {given} elements, but its interface declares {wanted}");
        }
        let start = self.start::<T>(position);
        for (index, &value) in values.iter().enumerate() {
            // SAFETY: the piece may be written, and has as many bytes as the values.
            unsafe { start.add(index).write_unaligned(value) };
        }
        Ok(())
    }
}

impl Call<'_> {
    /// Runs the closure whose position among the arguments is one less than the handle.
    ///
    /// # Safety
    /// Each piece must be valid as its fields say.
    pub(super) unsafe fn run_closure(&mut self, handle: u64, pieces: &[Piece]) -> Result<()> {
        let Data::Closure(closure) = self.arguments[handle as usize - 1].data else {
            unreachable!("compiled code has its handles from the descriptors of closures")
        };
        // What Fortran has printed comes before what the closure does.
        self.io.hand_over()?;
        closure(&Given(pieces))
    }
}
