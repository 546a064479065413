//! Answers that go into the prelude's own variables.

use cuf_abi::runtime::Buffer;

use crate::backend::host;

/// # Safety
/// The buffer must be true, and lie in host memory.
unsafe fn write(buffer: &Buffer, bytes: &[u8]) {
    let room = (buffer.elements * buffer.element_bytes) as usize;
    // SAFETY: the caller's promise, and no more is written than there is room for.
    unsafe { host::copy_bytes(buffer.address, host::address_of(bytes.as_ptr()), bytes.len().min(room)) };
}

/// Writes a string, with blanks after it.
///
/// # Safety
/// The buffer must be true, and lie in host memory.
pub unsafe fn write_text(buffer: &Buffer, text: &str) {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(buffer.element_bytes as usize, b' ');
    // SAFETY: the caller's promise.
    unsafe { write(buffer, &bytes) }
}

/// Writes an array of integers. Those past the end of the list are 0.
///
/// # Safety
/// Likewise.
pub unsafe fn write_numbers(buffer: &Buffer, numbers: &[i64]) {
    let width = buffer.element_bytes as usize;
    let mut bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect();
    bytes.resize(buffer.elements as usize * width, 0);
    // SAFETY: the caller's promise.
    unsafe { write(buffer, &bytes) }
}
