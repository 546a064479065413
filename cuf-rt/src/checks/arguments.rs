//! Checks on what is launched, and on the arguments as they are written.

use super::{Dummy, Facts, Form, Role, Text, refuse, same};
use cuf_abi::message;

/// What the macro can tell from an argument's form.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    Shared,
    Mutable,
    /// A literal, a cast or arithmetic.
    Plain,
    /// `Some(..)` or `None`.
    Optional,
    Unknown,
}

#[track_caller]
pub const fn launchable(facts: &Facts) {
    let name = facts.rules.name;
    match facts.role {
        Role::Kernel => {}
        Role::Device => refuse!(
            "`",
            name,
            "` is a device procedure, which only device code can call; launch a kernel that calls it, ",
            "or make it a subroutine with attributes(global)"
        ),
        Role::Host => refuse!(
            "`",
            name,
            "` is a host procedure, not a kernel; call it without chevrons, as `",
            name,
            "(&device, ..)`, or give it attributes(global)"
        ),
        Role::LeftOut(reason) => refuse!("`", name, "` cannot be launched: ", reason),
    }
}

#[track_caller]
pub const fn count(facts: &Facts, given: usize) {
    let wanted = facts.dummies.len();
    if given != wanted {
        refuse!(
            "`", facts.rules.name, "` takes ", #wanted, if wanted == 1 { " argument" } else { " arguments" },
            ", but is given ", #given, "; its signature is ", signature(facts.dummies).as_str()
        );
    }
}

#[track_caller]
pub const fn position(facts: &Facts, name: &str) -> usize {
    match find(facts, name) {
        Some(position) => position,
        None => refuse!(
            "`",
            facts.rules.name,
            "` has no dummy named `",
            name,
            "`; its signature is ",
            signature(facts.dummies).as_str()
        ),
    }
}

pub(super) const fn find(facts: &Facts, name: &str) -> Option<usize> {
    let mut position = 0;
    while position < facts.dummies.len() {
        if same(facts.dummies[position].name, name) {
            return Some(position);
        }
        position += 1;
    }
    None
}

/// The names are known and distinct.
#[track_caller]
pub const fn all_named(facts: &Facts, names: &[&str]) {
    if names.len() == facts.dummies.len() {
        return;
    }
    let mut missing = Text::EMPTY;
    let mut rest = facts.dummies;
    while let [dummy, later @ ..] = rest {
        let mut at = 0;
        while at < names.len() && !same(names[at], dummy.name) {
            at += 1;
        }
        if at == names.len() {
            let gap = if missing.is_empty() { "" } else { ", " };
            message!(missing <- gap, "`", dummy.name, if dummy.is_optional { " = None`" } else { " = ..`" });
        }
        rest = later;
    }
    refuse!(
        "`", facts.rules.name, "` takes ", #facts.dummies.len(), " arguments, but is given ", #names.len(), "; add ",
        missing.as_str()
    );
}

#[track_caller]
pub const fn argument(facts: &Facts, position: usize, spelling: Spelling) {
    let dummy = &facts.dummies[position];
    let borrow = if dummy.is_written { "&mut " } else { "&" };
    let problem: [&str; 3] = match (spelling, dummy.form) {
        (Spelling::Unknown, _) => return,
        (Spelling::Optional, _) if dummy.is_optional => return,
        (Spelling::Optional, _) => ["is not optional; pass the argument itself", "", ""],
        _ if dummy.is_optional => ["is optional; pass `Some(..)` or `None`", "", ""],
        (Spelling::Plain, Form::Value) => return,
        (_, Form::Value) => ["has the `value` attribute; pass a plain `", dummy.ty, "`, not a reference"],
        (Spelling::Plain, Form::Scalar) => [
            "has no `value` attribute, so it is in device memory; pass `",
            borrow,
            "device.upload(&[..])?`, or add `value` in the Fortran",
        ],
        (Spelling::Plain, _) => ["is an array; pass a device array, as `", borrow, "array`"],
        (Spelling::Shared, _) if dummy.is_written => {
            ["may be written by the kernel; pass it with `&mut`, not `&`", "", ""]
        }
        _ => return,
    };
    refuse!(
        "`", dummy.name, "`, argument ", #position + 1, " of `", facts.rules.name, "`, ", problem[0], problem[1], problem[2]
    );
}

/// The dummies as a declaration would give them, in parentheses.
pub(super) const fn signature(mut dummies: &[Dummy]) -> Text {
    let mut text = Text::EMPTY;
    text.push("(");
    while let [dummy, rest @ ..] = dummies {
        message!(text <- dummy.name, ": ", if dummy.is_optional { "Option<" } else { "" });
        let borrow = if dummy.is_written { "&mut " } else { "&" };
        match dummy.form {
            Form::Value => text.push(dummy.ty),
            Form::Scalar => {
                message!(text <- borrow, dummy.ty);
            }
            Form::Sequence => {
                message!(text <- borrow, "[", dummy.ty, "]");
            }
            Form::Shaped(rank) => {
                message!(text <- borrow, "Array<", dummy.ty, ", ", #rank, ">");
            }
        }
        message!(text <- if dummy.is_optional { ">" } else { "" }, if rest.is_empty() { "" } else { ", " });
        dummies = rest;
    }
    text.push(")");
    text
}
