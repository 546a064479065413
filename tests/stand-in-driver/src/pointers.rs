//! The pointers that entry points receive. Only a foreign caller can make one, and `cuda.h` makes that caller promise
//! that it is null or valid. That lets the entry points' bodies be safe code.

use crate::status::{INVALID_VALUE, Result, require};
use std::ffi::{CStr, c_char};

/// Where results go.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub fn set(&self, value: T) -> Result {
        self.set_all(&[value])
    }

    /// For a caller that gave room for this many.
    pub fn set_all(&self, values: &[T]) -> Result {
        require!(!self.0.is_null(), INVALID_VALUE, "a null pointer for a result");
        // SAFETY: the caller's promise.
        unsafe { self.0.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        Ok(())
    }

    /// For a result that the caller may decline.
    pub fn offer(&self, value: T) -> Result {
        if self.0.is_null() { Ok(()) } else { self.set(value) }
    }
}

impl Out<u8> {
    /// Writes as much of a C string as fits in `room` bytes.
    pub fn set_text(&self, text: &str, room: usize) -> Result {
        self.set_all(&text.bytes().take(room.saturating_sub(1)).chain([0]).take(room).collect::<Vec<_>>())
    }
}

/// Values to read.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// For a caller that gave this many.
    pub fn slice(&self, count: usize) -> Result<&[T]> {
        require!(count == 0 || !self.is_null(), INVALID_VALUE, "a null pointer for an argument");
        // SAFETY: the caller's promise.
        Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } })
    }

    pub fn get(&self) -> Result<&T> {
        Ok(&self.slice(1)?[0])
    }
}

impl In<c_char> {
    pub fn text(&self) -> Result<String> {
        self.get()?;
        // SAFETY: the caller's promise, which for a string includes its NUL.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned())
    }
}

/// A pointer-sized argument whose meaning depends on the one beside it.
#[derive(Clone)]
#[repr(transparent)]
pub struct Untyped(pub usize);

impl Untyped {
    pub fn input<T>(&self) -> In<T> {
        In(std::ptr::with_exposed_provenance(self.0))
    }

    pub fn output<T>(&self) -> Out<T> {
        Out(std::ptr::with_exposed_provenance_mut(self.0))
    }
}
