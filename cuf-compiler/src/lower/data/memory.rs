//! Loads and stores.

use std::collections::HashMap;

use super::{Datum, Place};
use crate::arena::Id;
use crate::ir::{self, Address, Compare, Memory, Region, StatementKind, Value};
use crate::lower::layout::{CONSTANT_BYTES, descriptor_bytes, element_count, stored_type};
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Constant, Scalar, Type};

/// Remembers what fixed places of a thread's own memory hold, so that constants stay constants and equal subscripts
/// are one value.
#[derive(Default)]
pub struct Forwarding {
    /// Each value has the number of the list in which it became known.
    known: HashMap<Id<Region>, HashMap<i64, (Value, usize)>>,
    /// For every list so far, the list that it was merged into (or itself), or `None` once it is closed.
    lists: Vec<Option<usize>>,
    open: Vec<usize>,
}

impl Forwarding {
    pub fn enter(&mut self) {
        self.current();
        self.open.push(self.lists.len());
        self.lists.push(Some(self.lists.len()));
    }

    /// Closes a list, and forgets what became known in it.
    pub fn leave(&mut self) {
        if let Some(list) = self.open.pop() {
            self.lists[list] = None;
        }
    }

    /// Closes a list whose statements join the enclosing one.
    pub fn merge(&mut self) {
        if let Some(list) = self.open.pop() {
            self.lists[list] = Some(self.current());
        }
    }

    pub fn forget_all(&mut self) {
        self.known = HashMap::new();
    }

    fn current(&mut self) -> usize {
        if self.lists.is_empty() {
            self.lists.push(Some(0));
        }
        self.open.last().copied().unwrap_or(0)
    }

    fn get(&self, address: &Address) -> Option<Value> {
        let (value, mut list) = *self.known.get(&address.region)?.get(&address.displacement)?;
        while self.lists[list]? != list {
            list = self.lists[list]?;
        }
        Some(value)
    }

    fn put(&mut self, address: &Address, value: Value) {
        let list = self.current();
        self.known.entry(address.region).or_default().insert(address.displacement, (value, list));
    }
}

impl FunctionLowerer<'_> {
    /// The one region for some memory that exists once.
    pub fn unique_region(&mut self, name: &str, memory: Memory) -> Id<Region> {
        if let Some((_, region)) = self.frame.regions.iter().find(|known| known.0 == memory) {
            return *region;
        }
        let region = self.builder.region(name, memory);
        self.frame.regions.push((memory, region));
        region
    }

    pub fn start_of(&self, ty: Type, region: Id<Region>) -> Place {
        Place {
            ty,
            address: Address { region, terms: Vec::new(), displacement: 0 },
            is_volatile: false,
            dynamic_type: None,
            length: None,
        }
    }

    pub fn memory_of(&self, place: &Place) -> Memory {
        self.builder.function.regions[place.address.region].memory
    }

    pub fn region_name(&self, place: &Place) -> String {
        self.builder.function.regions[place.address.region].name.clone()
    }

    pub fn is_read_only(&self, place: &Place) -> bool {
        matches!(self.memory_of(place), Memory::Constants | Memory::Table(_) | Memory::Parameter(_))
    }

    /// Notes that a region's bytes matter, and not only its scalars.
    pub fn make_raw(&mut self, region: Id<Region>) {
        self.builder.function.regions[region].is_raw = true;
        self.frame.forwarding.known.remove(&region);
    }

    pub fn address_of(&mut self, place: &Place) -> Value {
        self.make_raw(place.address.region);
        self.builder.define(ir::Type::I64, |result| StatementKind::AddressOf { result, address: place.address.clone() })
    }

    /// The scalar at a generic address.
    pub fn place_at(&mut self, name: &str, ty: Type, address: Value) -> Place {
        let region = self.builder.region(name, Memory::Pointer(address));
        self.start_of(ty, region)
    }

    fn is_forwarded(&self, place: &Place) -> bool {
        let region = &self.builder.function.regions[place.address.region];
        let is_own = matches!(region.memory, Memory::Local { .. }) || self.is_read_only(place);
        is_own && !region.is_raw && place.address.terms.is_empty()
    }

    pub fn load_word(&mut self, place: &Place, ty: ir::Type) -> Value {
        if self.is_remote(place) {
            let loaded = self.load_remote(place, ty);
            return self.defer(loaded).unwrap_or_else(|| self.builder.node(ty, ir::Op::Constant(0)));
        }
        let is_forwarded = self.is_forwarded(place);
        let known = self.frame.forwarding.get(&place.address).filter(|value| self.builder.type_of(*value) == ty);
        if let Some(value) = known.filter(|_| is_forwarded) {
            return value;
        }
        let (address, is_volatile) = (place.address.clone(), place.is_volatile && !is_forwarded);
        let value = self.builder.define(ty, |result| StatementKind::Load { result, address, is_volatile });
        if is_forwarded {
            self.frame.forwarding.put(&place.address, value);
        }
        value
    }

    /// Notes that a place is about to change.
    pub fn mark_written(&mut self, place: &Place) -> Outcome<()> {
        if self.is_read_only(place) {
            let name = self.region_name(place);
            let error = self.error(format!("this would change `{name}`, which is read-only in device code"));
            return Err(error.help("pass a copy of it, or declare it `device`"));
        }
        self.builder.function.regions[place.address.region].is_written = true;
        if !self.is_forwarded(place) {
            self.frame.forwarding.known.remove(&place.address.region);
        }
        Ok(())
    }

    pub fn store_word(&mut self, place: &Place, value: Value) -> Outcome<()> {
        self.mark_written(place)?;
        if self.is_remote(place) {
            return self.store_remote(place, value);
        }
        if self.is_forwarded(place) {
            self.frame.forwarding.put(&place.address, value);
        }
        self.builder.push(StatementKind::Store {
            address: place.address.clone(),
            value,
            is_volatile: place.is_volatile,
        });
        self.mark_in_shadow(place, value)
    }

    pub fn load(&mut self, place: &Place) -> Datum {
        let stored = stored_type(place.ty);
        let word = |this: &mut Self, n: u64| this.load_word(&place.part(place.ty, n * stored.bytes()), stored);
        match place.ty {
            Type::Integer(_) | Type::Real(_) => Datum::Number(word(self, 0)),
            Type::Logical(_) => {
                let bits = word(self, 0);
                Datum::Number(self.truth(bits))
            }
            Type::Complex(_) => Datum::Complex(word(self, 0), word(self, 1)),
            Type::Character(_) => Datum::String(self.string_at(place)),
            Type::Derived(_) => Datum::Record(place.clone()),
        }
    }

    /// Whether an integer is not 0.
    pub fn truth(&mut self, bits: Value) -> Value {
        match self.builder.op(bits) {
            ir::Op::Unary(ir::Unary::Convert, truth) if self.builder.type_of(truth) == ir::Type::Bool => truth,
            _ => self.builder.compare_constant(Compare::NotEqual, bits, 0),
        }
    }

    pub fn store(&mut self, place: &Place, datum: &Datum) -> Outcome<()> {
        let stored = stored_type(place.ty);
        let words = match datum {
            Datum::Number(value) => vec![self.builder.convert(stored, *value)],
            Datum::Complex(re, im) => vec![*re, *im],
            Datum::String(string) => return self.store_string(place, string),
            Datum::Record(source) => return self.copy_record(place, source),
        };
        let mut words = words.into_iter().zip(0..);
        words.try_for_each(|(word, n)| self.store_word(&place.part(place.ty, n * stored.bytes()), word))
    }

    /// Calls `visit` for each of `count` scalars that follow one another from each of the places.
    pub fn each_in_row<const N: usize>(
        &mut self,
        places: [Place; N],
        count: u64,
        visit: &mut dyn FnMut(&mut Self, [Place; N]) -> Outcome<()>,
    ) -> Outcome<()> {
        let limits = [self.index(0), self.index(count as i64 - 1), self.index(1)];
        self.sweep(limits, &mut |this, position| {
            let places =
                places.each_ref().map(|place| this.displaced(place, this.layouts.bytes(place.ty), position, 0));
            visit(this, places)
        })
    }

    /// Copies scalar by scalar, so that a local copy can live in registers. Descriptors are copied as they are.
    fn copy_record(&mut self, to: &Place, from: &Place) -> Outcome<()> {
        let Type::Derived(id) = to.ty else { return Err(self.unexpected("this structure")) };
        if self.is_on_device_alone(to) || self.is_on_device_alone(from) {
            let [to, from] = [to, from].map(|place| self.packed_view(&self.region_name(place), place.clone(), &[]));
            return self.transfer_view(&to, &from, None);
        }
        for index in 0..self.layouts.structure(id).fields.len() {
            let field = &self.layouts.structure(id).fields[index];
            let (ty, count) = match field.descriptor_rank {
                Some(rank) => (Type::Integer(8), descriptor_bytes(rank) / 8),
                None => (field.ty, element_count(&field.extents)),
            };
            let places = [to, from].map(|place| place.part(ty, field.offset));
            self.each_in_row(places, count, &mut |this, [to, from]| {
                let datum = this.load(&from);
                this.store(&to, &datum)
            })?;
        }
        Ok(())
    }

    /// Read-only memory that holds `count` elements of a constant.
    pub fn table(&mut self, name: &str, ty: Type, constant: Option<&Constant>, count: u64) -> Outcome<Place> {
        let Some(bytes) = self.layouts.encode(ty, constant, count) else {
            let error = self.error(format!("`{name}` is a constant of more than {CONSTANT_BYTES} bytes"));
            return Err(error.help("make it a `device` variable, and fill it when the program starts"));
        };
        let table = ir::Table(bytes);
        let table =
            *self.library.tables.entry(table).or_insert_with_key(|table| self.library.module.tables.add(table.clone()));
        let region = self.unique_region(name, Memory::Table(table));
        Ok(self.start_of(ty, region))
    }

    pub fn constant(&mut self, ty: Type, scalar: &Scalar) -> Outcome<Datum> {
        let stored = stored_type(ty);
        Ok(match scalar {
            Scalar::Integer(value) => Datum::Number(self.builder.integer(stored, *value)),
            Scalar::Real(value) => Datum::Number(self.builder.real(stored, *value)),
            Scalar::Complex(re, im) => Datum::Complex(self.builder.real(stored, *re), self.builder.real(stored, *im)),
            Scalar::Quad(_) | Scalar::QuadComplex(_) => {
                let table = self.table("constant", ty, Some(&Constant::Scalar(scalar.clone())), 1)?;
                self.load(&table)
            }
            Scalar::Logical(value) => Datum::Number(self.builder.boolean(*value)),
            Scalar::Character(text) => Datum::String(self.constant_string(text)?),
            Scalar::Structure(_) => {
                Datum::Record(self.table("constant", ty, Some(&Constant::Scalar(scalar.clone())), 1)?)
            }
        })
    }

    /// Gives a structure its default values and null descriptors, and leaves its other components alone.
    pub fn store_defaults(&mut self, place: &Place) -> Outcome<()> {
        let Type::Derived(id) = place.ty else { return Ok(()) };
        for index in 0..self.layouts.structure(id).fields.len() {
            let field = &self.layouts.structure(id).fields[index];
            let (part, count) = (place.part(field.ty, field.offset), element_count(&field.extents));
            match (field.descriptor_rank, field.initial.clone()) {
                (Some(rank), _) => self.clear_descriptor(&part, rank)?,
                (None, Some(initial)) => self.store_constant(&part, &initial, count)?,
                (None, None) if self.layouts.has_default(part.ty) => {
                    self.each_in_row([part], count, &mut |this, [element]| this.store_defaults(&element))?;
                }
                (None, None) => {}
            }
        }
        Ok(())
    }

    pub fn store_constant(&mut self, first: &Place, constant: &Constant, count: u64) -> Outcome<()> {
        if let Constant::Scalar(scalar) | Constant::Filled(scalar) = constant {
            let datum = self.constant(first.ty, scalar)?;
            return self.each_in_row([first.clone()], count, &mut |this, [element]| this.store(&element, &datum));
        }
        let table = self.table("constant", first.ty, Some(constant), count)?;
        self.each_in_row([first.clone(), table], count, &mut |this, [to, from]| {
            let datum = this.load(&from);
            this.store(&to, &datum)
        })
    }
}
