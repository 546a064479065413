//! The elements that compiled code lends for one call.

use std::slice;

use cuf_abi::io::Class;
use cuf_io::Type;

use crate::backend::host;
use crate::element::freeze;

/// Elements of one intrinsic type, in host memory.
pub(crate) struct Row {
    pub ty: Type,
    pub count: usize,
    address: u64,
    /// The bytes of an element, known without a look at the type.
    size: usize,
    stride: i64,
}

/// The type of an element of this many bytes. A structure has none of its own, and counts as its bytes.
pub(super) fn element_type(class: Class, bytes: i64) -> Type {
    match class {
        Class::Integer => Type::Integer(bytes as u8),
        Class::Real => Type::Real(bytes as u8),
        Class::Complex => Type::Complex(bytes as u8 / 2),
        Class::Logical => Type::Logical(bytes as u8),
        Class::Character | Class::Structure | Class::Defined => Type::Character(bytes as usize),
    }
}

impl Row {
    /// # Safety
    /// For as long as the row lasts, its elements must be readable, and writable too if it is used through `&mut`.
    #[inline(always)]
    pub unsafe fn new(class: Class, address: u64, bytes: i64, count: i64, stride: i64) -> Self {
        freeze(host::pointer(address));
        Self { ty: element_type(class, bytes), count: count as usize, address, size: bytes as usize, stride }
    }

    /// Visits the address and the number of elements of each part without gaps, while that gives true.
    #[inline(always)]
    fn all_parts(&self, mut visit: impl FnMut(*mut u8, usize) -> bool) -> bool {
        let Self { count, address, size, stride, .. } = *self;
        if count == 1 || stride == size as i64 || size == 0 {
            return count == 0 || visit(host::pointer(address), count);
        }
        (0..count as i64).all(|part| visit(host::pointer(address.wrapping_add_signed(part * stride)), 1))
    }

    /// Visits the parts without gaps, as their numbers of elements and their bytes, while that gives true.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, &[u8]) -> bool) -> bool {
        self.all_parts(|start, count| match count * self.size {
            0 => visit(count, &[]),
            // SAFETY: the promise made to `new`.
            bytes => visit(count, unsafe { slice::from_raw_parts(start, bytes) }),
        })
    }

    /// As [`Self::each`], to change them.
    #[inline(always)]
    pub fn each_mut(&mut self, mut visit: impl FnMut(usize, &mut [u8]) -> bool) -> bool {
        self.all_parts(|start, count| match count * self.size {
            0 => visit(count, &mut []),
            // SAFETY: the promise made to `new`. Only one part is borrowed at a time.
            bytes => visit(count, unsafe { slice::from_raw_parts_mut(start, bytes) }),
        })
    }

    pub fn append_to(&self, buffer: &mut Vec<u8>) {
        self.each(|_, bytes| {
            buffer.extend_from_slice(bytes);
            true
        });
    }

    /// Takes its bytes from the start of the source, and says how many those were.
    pub fn fill_from(&mut self, source: &[u8]) -> usize {
        let mut rest = source;
        self.each_mut(|_, bytes| rest.split_off(..bytes.len()).map(|taken| bytes.copy_from_slice(taken)).is_some());
        source.len() - rest.len()
    }

    /// The value of a scalar integer.
    pub fn integer(&self) -> i64 {
        let mut word = [0; 8];
        self.each(|_, bytes| {
            word[..bytes.len()].copy_from_slice(bytes);
            true
        });
        let unused = 64 - 8 * self.ty.size();
        i64::from_le_bytes(word) << unused >> unused
    }

    /// The greatest value of an integer.
    pub fn huge(&self) -> i64 {
        i64::MAX >> (64 - 8 * self.ty.size())
    }

    /// Sets a scalar integer or logical.
    pub fn set_integer(&mut self, value: i64) {
        self.fill_from(&value.to_le_bytes());
    }

    /// Sets a scalar string, as assignment does.
    pub fn set_text(&mut self, text: &[u8]) {
        self.each_mut(|_, bytes| {
            let (start, rest) = bytes.split_at_mut(text.len().min(bytes.len()));
            start.copy_from_slice(&text[..start.len()]);
            rest.fill(b' ');
            true
        });
    }
}
