//! Tells the IR what host code knows of the memory behind each address, so that loops need not read it again.

use std::hash::{DefaultHasher, Hash, Hasher};

use cuf_abi::host::{Context, Space};

use crate::ir::{Contents, Owner, Pointee, Value};
use crate::lower::FunctionLowerer;
use crate::lower::data::{Descriptor, Place};
use crate::lower::layout::descriptor_bytes;
use crate::sema::program::{Component, Indirection, Storage, Variable};

/// Two things that happen to get one owner are only taken to overlap.
fn owner(identity: impl Hash) -> Owner {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    Owner(hasher.finish())
}

/// A pointer may lead to any target, and a dummy with `target` may be any other.
pub fn owner_of_variable(variable: &Variable) -> Option<Owner> {
    let is_open = variable.indirection == Some(Indirection::Pointer)
        || variable.is_volatile
        || variable.is_target && matches!(variable.storage, Storage::Dummy)
        || variable.c_name.is_some();
    (!is_open).then(|| owner(("variable", &variable.name)))
}

/// A copy of a structure may borrow its components, so the structure has no part in their owner.
pub fn owner_of_component(component: &Component) -> Option<Owner> {
    (component.indirection == Some(Indirection::Allocatable)).then(|| owner(("component", &component.name)))
}

impl FunctionLowerer<'_> {
    fn describe_pointee(&mut self, place: &Place, pointee: Pointee) {
        if self.is_host() && matches!(self.space_of(place), Space::Host | Space::Pinned) {
            self.builder.function.regions[place.address.region].pointee = pointee;
        }
    }

    /// `length` is that of the storage which starts at the place.
    pub fn describe_data(&mut self, origin: &Place, owner: Option<Owner>, length: Value) {
        let has_size = origin.sized_type().has_constant_size();
        let readable = has_size.then(|| (length, self.layouts.bytes(origin.ty)));
        let contents = if self.layouts.holds_addresses(origin.ty) { Contents::Addresses } else { Contents::Anything };
        self.describe_pointee(origin, Pointee { owner, readable, contents });
    }

    pub(super) fn describe_variable(&mut self, origin: &Place, variable: &Variable, length: Value) {
        self.describe_data(origin, owner_of_variable(variable), length);
        // Shared storage is an array, and a dummy's argument may have another type.
        let keeps_type =
            variable.shape.rank() == 0 && !variable.is_target && !matches!(variable.storage, Storage::Dummy);
        let pointee = &mut self.builder.function.regions[origin.address.region].pointee;
        if keeps_type && pointee.owner.is_some() && pointee.contents == Contents::Anything {
            pointee.contents = Contents::Typed;
        }
    }

    pub(super) fn describe_scratch(&mut self, origin: &Place, size: Value) {
        self.describe_data(origin, Some(owner(("scratch", origin.address.region.index()))), size);
    }

    /// For one that the run time or a caller keeps.
    pub(super) fn describe_descriptor(&mut self, descriptor: &Descriptor) {
        self.describe_words(&descriptor.place, "descriptors", descriptor_bytes(descriptor.stored_rank()));
    }

    pub(super) fn describe_context(&mut self, field: &Place) {
        self.describe_words(field, "context", size_of::<Context>() as u64);
    }

    fn describe_words(&mut self, place: &Place, identity: &str, bytes: u64) {
        let readable = Some((self.wide(1), bytes));
        self.describe_pointee(place, Pointee { owner: Some(owner(identity)), readable, contents: Contents::Addresses });
    }
}
