//! Array constructors of host code whose size or length depends on an impure function. Going through such a list once
//! to measure it would call the function twice, so its items go into an allocation that grows.

use cuf_abi::host::Space;

use super::construct::needs_evaluating;
use super::{Object, Piece};
use crate::ir::{Binary, Compare, Value};
use crate::lower::data::{Datum, Descriptor, Pick, Place, View};
use crate::lower::expression::may_have_effects;
use crate::lower::string::SizedType;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{ArrayItem, Expr, Indirection, Type};
use crate::sema::tree::limits;

/// The elements that the first allocation has room for.
const FIRST_CAPACITY: i64 = 8;

impl<'a> FunctionLowerer<'a> {
    /// Whether measuring a piece of a constructor would repeat a call that may have effects.
    pub(super) fn has_to_be_evaluated_once(&self, constructor: &Expr, piece: &Piece) -> bool {
        let is_measured = constructor.shape == [None] || constructor.ty == Type::Character(None);
        is_measured && matches!(piece, Piece::Later { items, .. } if self.is_measured_with_effects(items))
    }

    fn is_measured_with_effects(&self, items: &[ArrayItem]) -> bool {
        items.iter().any(|item| match item {
            ArrayItem::Value(value) => needs_evaluating(value) && may_have_effects(self.program, value),
            ArrayItem::ImpliedDo(counter, items) => {
                limits(counter).any(|limit| may_have_effects(self.program, limit))
                    || self.is_measured_with_effects(items)
            }
        })
    }

    pub(super) fn construct_by_growing(&mut self, ty: Type, pieces: &[Piece<'a>]) -> Outcome<View> {
        let holds_type = ty == Type::Character(None);
        let storage = Descriptor {
            name: "temporary".into(),
            place: self.room_for_descriptor("temporary", 1 + usize::from(holds_type))?.part(ty, 0),
            rank: 1,
            indirection: Indirection::Allocatable,
            is_polymorphic: false,
            holds_type,
            space: Space::Host,
            owner: None,
        };
        self.clear_descriptor(&storage.place, storage.stored_rank())?;
        self.own_copy(&storage)?;
        let cursor = self.new_cursor()?;
        for piece in pieces {
            // The first item gives strings their length, even if it has no elements.
            if let Piece::Ready(element, _) = piece {
                self.make_room_for_one(&storage, *element, &cursor)?;
            }
            self.each_object(piece, &mut |this, object| {
                this.each_scalar_of(object, &mut |this, datum| this.append_growing(&storage, &cursor, &datum))
            })?;
        }
        self.make_room_for_one(&storage, if holds_type { Type::Character(Some(0)) } else { ty }.into(), &cursor)?;
        let vector = self.described(&storage);
        let one = self.wide(1);
        let last = self.position_of(&cursor);
        Ok(self.section(&vector, &[Pick::Range { first: one, last, step: one }]))
    }

    fn position_of(&mut self, cursor: &Place) -> Value {
        let position = self.load_word(cursor, self.index_type());
        self.builder.widen(position)
    }

    fn append_growing(&mut self, storage: &Descriptor, cursor: &Place, datum: &Datum) -> Outcome<()> {
        let element = match datum {
            Datum::String(string) => self.string_type(string.length),
            _ => storage.place.sized_type(),
        };
        self.make_room_for_one(storage, element, cursor)?;
        let vector = self.described(storage);
        let place = self.next_in(&vector, cursor)?;
        self.put(&place, datum)
    }

    /// Doubles the storage if it is full. The first allocation takes the length of `element`, if it needs one.
    fn make_room_for_one(&mut self, storage: &Descriptor, element: SizedType, cursor: &Place) -> Outcome<()> {
        let old = self.described(storage);
        let count = self.position_of(cursor);
        let is_full = self.builder.compare(Compare::LessEqual, old.length, count);
        self.when(is_full, |this| {
            let mut new = this.descriptor_like(storage)?;
            if storage.holds_type {
                let [known, given] = [old.origin.sized_type(), element].map(|ty| this.length_of(ty).value);
                let length = this.builder.select(old.is_trusted, known, given);
                new = new.as_type(this.string_type(this.length(length, None)));
            }
            let one = this.wide(1);
            let doubled = this.builder.add(count, count);
            let capacity = this.builder.binary_constant(Binary::Max, doubled, FIRST_CAPACITY);
            this.acquire(&new, &[(one, capacity)], false)?;
            this.when(old.is_trusted, |this| {
                let room = this.described(&new);
                let front = this.section(&room, &[Pick::Range { first: one, last: count, step: one }]);
                this.copy(Object::View(front), Object::View(old.clone()))
            })?;
            this.move_descriptor(&new, storage, Self::release)
        })
    }
}
