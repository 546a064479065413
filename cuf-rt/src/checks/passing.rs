//! Hands on an argument whose form tells the macro nothing: a variable, or the result of a call.

use super::arguments::find;
use super::{Facts, Form};
use crate::{Aliased, DeviceType, HasRank, Input, Output, Unallocated};

/// A method call lends on a `&mut` that a function's generic parameter would move.
pub trait Lend: Sized {
    #[inline(always)]
    fn __cuf_lend(self) -> Self {
        self
    }
}

impl<T> Lend for T {}

const AS_IS: u8 = 0;
const READ: u8 = 1;
const WRITTEN: u8 = 2;

/// How a dummy takes its argument.
#[derive(Debug)]
pub struct Dummies<const MODE: u8>;

/// The mode of the dummy with this name, or else at this position. A mistake in those is reported elsewhere.
pub const fn mode(facts: &Facts, name: Option<&str>, position: usize) -> u8 {
    let position = match name {
        Some(name) => find(facts, name),
        None => Some(position),
    };
    match position {
        Some(position) if position < facts.dummies.len() => match facts.dummies[position] {
            dummy if dummy.is_optional || matches!(dummy.form, Form::Value) => AS_IS,
            dummy if dummy.is_written => WRITTEN,
            _ => READ,
        },
        _ => AS_IS,
    }
}

#[diagnostic::on_unimplemented(
    message = "this dummy is in device memory, and cannot take `{A}`",
    label = "expected `&mut array` if the kernel writes it, or else `&array`",
    note = "a scalar dummy without `value` is in device memory too: pass `&device.upload(&[x])?`"
)]
pub trait Take<'a, A> {
    type Passed;

    /// `room` is a temporary of the caller's, for an argument that has to be borrowed.
    fn take(argument: A, room: &'a mut Option<A>) -> Self::Passed;
}

#[diagnostic::do_not_recommend]
impl<A> Take<'_, A> for Dummies<AS_IS> {
    type Passed = A;

    #[inline(always)]
    fn take(argument: A, _: &mut Option<A>) -> A {
        argument
    }
}

macro_rules! take {
    ($(<$($life:lifetime,)? $($generic:ident: $(?$maybe:ident)? $($bound:ident)?)? $(; $rank:ident)?> $mode:ident: $from:ty => $to:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($life: 'a,)? $($generic: 'a + $(?$maybe)? $($bound)?,)? $(const $rank: usize)?> Take<'a, $from> for Dummies<$mode> {
            type Passed = $to;

            #[inline(always)]
            fn take(argument: $from, room: &'a mut Option<$from>) -> $to {
                room.insert(argument)
            }
        }
    )*};
}

take! {
    <'b, A: ?Sized> READ: &'b A => &'a A;
    <'b, A: ?Sized> READ: &'b mut A => &'a A;
    <'b, A: ?Sized> WRITTEN: &'b mut A => &'a mut A;
    <> READ: Unallocated => &'a Unallocated;
    <> WRITTEN: Unallocated => &'a mut Unallocated;
    <'b, T: DeviceType; RANK> READ: Aliased<'b, T, RANK> => &'a Aliased<'b, T, RANK>;
    <'b, T: DeviceType; RANK> WRITTEN: Aliased<'b, T, RANK> => &'a mut Aliased<'b, T, RANK>;
}

/// An [`Input`] of a rank, as one trait, which `dyn` needs.
pub trait RankedInput<T, const RANK: usize>: Input<T> + HasRank<RANK> {}

impl<A: Input<T> + HasRank<RANK>, T, const RANK: usize> RankedInput<T, RANK> for A {}

/// An [`Output`] of a rank, likewise.
pub trait RankedOutput<T, const RANK: usize>: Output<T> + HasRank<RANK> {}

impl<A: Output<T> + HasRank<RANK>, T, const RANK: usize> RankedOutput<T, RANK> for A {}
