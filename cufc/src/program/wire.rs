//! A description as bytes. Only the build of `cufc` that wrote them reads them, so they have no version and no names.

use std::ops::Range;
use std::path::PathBuf;

use cuf_abi::{Data, Fault, Parameter, SizeRule, Source, Step};
use cuf_rt::__private::{Claims, Dummy, Form, Kernel, Library, Loaded, Ptx, Rules, Site, Storage, Variable};

use super::describe::Description;

/// What can be written as bytes. What is read lasts as long as the process.
pub trait Wire: Sized {
    fn write(&self, bytes: &mut Vec<u8>);
    /// Takes a value from the front.
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

pub fn encode(value: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes
}

/// The value at the front, and the bytes after it.
pub fn decode<T: Wire>(mut bytes: &[u8]) -> Option<(T, &[u8])> {
    Some((T::read(&mut bytes)?, bytes))
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Wire for $ty {
            fn write(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                let (first, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*first))
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, usize, i64);

/// Lists a structure's fields. Those after `except` are not written, and are read as the given values.
macro_rules! record {
    ($ty:ty { $($field:ident),* } $(except $($other:ident: $value:expr),*)?) => {
        impl $crate::program::wire::Wire for $ty {
            fn write(&self, bytes: &mut Vec<u8>) {
                $($crate::program::wire::Wire::write(&self.$field, bytes);)*
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::program::wire::Wire::read(bytes)?,)* $($($other: $value),*)? })
            }
        }
    };
}
pub(super) use record;

/// Lists an enum's variants, each with a number of its own and with names for its fields.
macro_rules! variants {
    ($ty:ident $(<$($parameter:ident),*>)? { $($number:literal $variant:ident $(($($field:ident),*))?),* }) => {
        impl $(<$($parameter: Wire),*>)? Wire for $ty $(<$($parameter),*>)? {
            fn write(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($field),*))? => {
                        bytes.push($number);
                        $($($field.write(bytes);)*)?
                    })*
                }
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                match u8::read(bytes)? {
                    $($number => {
                        $($(let $field = Wire::read(bytes)?;)*)?
                        Some(Self::$variant $(($($field),*))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

impl Wire for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(u8::read(bytes)? != 0)
    }
}

impl Wire for &'static str {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::read(bytes)?;
        Some(str::from_utf8(bytes.split_off(..length)?).ok()?.to_owned().leak())
    }
}

impl Wire for PathBuf {
    fn write(&self, bytes: &mut Vec<u8>) {
        let name = self.as_os_str().as_encoded_bytes();
        name.len().write(bytes);
        bytes.extend_from_slice(name);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::read(bytes)?;
        Some(cuf_driver::path_from_bytes(bytes.split_off(..length)?))
    }
}

impl<T: Wire> Wire for &'static [T] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        for item in *self {
            item.write(bytes);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let items: Option<Vec<T>> = (0..usize::read(bytes)?).map(|_| T::read(bytes)).collect();
        Some(items?.leak())
    }
}

impl<T: Wire> Wire for &'static T {
    fn write(&self, bytes: &mut Vec<u8>) {
        T::write(self, bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(Box::leak(Box::new(T::read(bytes)?)))
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::read(bytes)?, B::read(bytes)?))
    }
}

impl Wire for [u32; 3] {
    fn write(&self, bytes: &mut Vec<u8>) {
        for number in self {
            number.write(bytes);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some([u32::read(bytes)?, u32::read(bytes)?, u32::read(bytes)?])
    }
}

variants!(Option<T> { 0 None, 1 Some(value) });
variants!(Result<T, E> { 0 Ok(value), 1 Err(error) });
variants!(Data { 0 Argument(position), 1 Variable(number) });
variants!(Form { 0 Value, 1 Sequence, 2 Shaped });
variants!(Storage { 0 Device, 1 Managed, 2 Constant(offset), 3 Host });
variants!(Source {
    0 Value(position, offset), 1 Present(position), 2 Address(data), 3 Length(data), 4 Lower(data, axis),
    5 Extent(data, axis), 6 Stride(data, axis), 7 Complete, 8 Mirror(number), 9 Mirrored, 10 SharedBytes, 11 Status,
    12 Library
});
variants!(Step {
    0 Number(value), 1 Parameter(offset, size), 2 Narrow(size), 3 Add, 4 Subtract, 5 Multiply, 6 Divide, 7 Max, 8 Min,
    9 Dimension
});
variants!(Fault {
    0 OutOfBounds, 1 TooShort, 2 SharedTooSmall, 3 ArenaFull, 4 ShapeMismatch, 5 DivisionByZero, 6 Stop, 7 ErrorStop,
    8 Other
});

record!(Range<u32> { start, end });
record!(Parameter { offset, bytes, source });
record!(SizeRule<'static> { argument, formula });
record!(Rules<'static> { name, is_cooperative, max_threads, cluster, required_block, static_shared_bytes, dynamic_shared });
record!(Ptx { architecture, text });
record!(Dummy { name, form, rank, is_written, element_bytes, align });
record!(Kernel { rules, symbol, architecture, dummies, parameters, parameter_bytes, size_rules, constants });
record!(Variable { name, storage, bounds, rank, is_pointer, holds_addresses, element_bytes, initial });
record!(Site { key, procedure, location, fault, subject });
record!(Claims { variables, heap });
record!(Library { name, ptx, kernels, foreign, variables, sites, texts, constant_bytes, large_arrays }
    except spirv: &[], native: None, loaded: Loaded::new());
record!(Description { name, symbol, library, number, claims });
