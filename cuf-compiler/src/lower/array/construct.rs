//! Array constructors and output lists.

use super::Object;
use crate::ir::{self, Binary, Value};
use crate::lower::data::{Binding, Datum, Place, View};
use crate::lower::string::SizedType;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{ArrayItem, Counter, Expr, Type};
use crate::sema::tree::{element_count, limits};

/// An item of a list. Those outside implied loops are evaluated once, however often the list is gone through.
pub enum Piece<'a> {
    Ready(SizedType, Object<'a>),
    Later { items: &'a [ArrayItem], is_output: bool },
}

type VisitScalar<'v, 'a> = dyn FnMut(&mut FunctionLowerer<'a>, Datum) -> Outcome<()> + 'v;
type VisitItem<'v, 'a> = dyn FnMut(&mut FunctionLowerer<'a>, &'a Expr) -> Outcome<()> + 'v;

/// Whether only an item's value tells how much room it takes.
pub(super) fn needs_evaluating(item: &Expr) -> bool {
    element_count(&item.shape).is_none()
        || item.rank() == 0 && matches!(item.ty, Type::Character(_))
        || item.ty == Type::Character(None)
}

fn first_value(items: &[ArrayItem]) -> Option<&Expr> {
    match items.first()? {
        ArrayItem::Value(value) => Some(value),
        ArrayItem::ImpliedDo(_, items) => first_value(items),
    }
}

impl<'a> FunctionLowerer<'a> {
    /// The variable of an output list's loop is an ordinary one, so what follows a loop there has to wait for it.
    pub fn pieces(&mut self, items: &'a [ArrayItem], is_output: bool) -> Outcome<Vec<Piece<'a>>> {
        let mut pieces = Vec::new();
        for (position, item) in items.iter().enumerate() {
            pieces.push(match item {
                ArrayItem::Value(value) => {
                    let object = self.operand_value(value)?;
                    Piece::Ready(self.type_of_object(&object, value), object)
                }
                ArrayItem::ImpliedDo(..) if is_output => {
                    pieces.push(Piece::Later { items: &items[position..], is_output });
                    break;
                }
                ArrayItem::ImpliedDo(..) => Piece::Later { items: std::slice::from_ref(item), is_output },
            });
        }
        Ok(pieces)
    }

    /// The first, last and step of a loop.
    pub fn limits(&mut self, counter: &'a Counter) -> Outcome<[Value; 3]> {
        let (first, last) = (self.number(&counter.first)?, self.number(&counter.last)?);
        let Some(step) = &counter.step else { return Ok([first, last, self.builder.number_like(first, 1)]) };
        let step = self.number(step)?;
        let moves = self.truth(step);
        self.guard_that(moves, "a loop has a step of 0", &[]);
        Ok([first, last, step])
    }

    /// A loop whose index belongs to it alone.
    pub fn with_index(
        &mut self,
        counter: &Counter,
        limits: [Value; 3],
        body: &mut dyn FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let outer = self.frame.bindings.remove(&counter.variable);
        let built = self.sweep(limits, &mut |this, index| {
            this.frame.bindings.insert(counter.variable, Binding::Value(Datum::Number(index)));
            body(this)
        });
        self.frame.bindings.remove(&counter.variable);
        self.frame.bindings.extend(outer.map(|outer| (counter.variable, outer)));
        built
    }

    fn each_item(&mut self, items: &'a [ArrayItem], is_output: bool, visit: &mut VisitItem<'_, 'a>) -> Outcome<()> {
        for item in items {
            match item {
                ArrayItem::Value(value) => visit(self, value)?,
                ArrayItem::ImpliedDo(counter, items) if is_output => {
                    self.counted(counter, None, |this, _| this.each_item(items, is_output, visit))?
                }
                ArrayItem::ImpliedDo(counter, items) => {
                    let limits = self.limits(counter)?;
                    self.with_index(counter, limits, &mut |this| this.each_item(items, is_output, visit))?
                }
            }
        }
        Ok(())
    }

    /// Refuses a list that cannot be gone through once for its size and once more for its values.
    fn check_measurable(&mut self, items: &'a [ArrayItem]) -> Outcome<()> {
        for item in items {
            let repeated = match item {
                ArrayItem::Value(value) => Some(value).filter(|value| needs_evaluating(value)).into_iter().collect(),
                ArrayItem::ImpliedDo(counter, items) => {
                    self.check_measurable(items)?;
                    limits(counter).collect::<Vec<_>>()
                }
            };
            if let Some(expr) = repeated.into_iter().find(|expr| self.has_effects(expr)) {
                self.at(expr.span);
                let error = self.error("the size of this list depends on a function that changes variables");
                return Err(error.help("call the function in a statement of its own"));
            }
        }
        Ok(())
    }

    /// The sum of `weight` over the scalars of a list, which is given each one's type and, if it is at hand, its value.
    /// Both are of the index type.
    pub fn weigh(
        &mut self,
        pieces: &[Piece<'a>],
        weight: &dyn Fn(&mut Self, SizedType, Option<&Datum>) -> Value,
    ) -> Outcome<Value> {
        let zero = self.index(0);
        let total = self.cell(zero)?;
        let add = |this: &mut Self, ty: SizedType, known: i64, object: Option<&Object<'a>>| {
            let (count, datum) = match object {
                Some(Object::Array(array)) => (this.count_of(&array.extents), None),
                Some(Object::Value(datum)) => (this.index(1), Some(datum)),
                _ => (this.index(known), None),
            };
            let each = weight(this, ty, datum);
            let amount = this.builder.multiply(count, each);
            this.advance(&total, amount).map(drop)
        };
        for piece in pieces {
            match piece {
                Piece::Ready(ty, object) => add(self, *ty, 1, Some(object))?,
                Piece::Later { items, is_output } => {
                    self.check_measurable(items)?;
                    self.each_item(items, *is_output, &mut |this, value| {
                        let object = if needs_evaluating(value) { Some(this.operand_value(value)?) } else { None };
                        let ty = object.as_ref().map_or(value.ty.into(), |object| this.type_of_object(object, value));
                        add(this, ty, element_count(&value.shape).unwrap_or(0), object.as_ref())
                    })?
                }
            }
        }
        Ok(self.load_word(&total, self.index_type()))
    }

    /// Visits the scalars and arrays of a piece in order.
    pub fn each_object(
        &mut self,
        piece: &Piece<'a>,
        visit: &mut dyn FnMut(&mut Self, Object<'a>) -> Outcome<()>,
    ) -> Outcome<()> {
        match piece {
            Piece::Ready(_, object) => visit(self, object.clone()),
            Piece::Later { items, is_output } => self.each_item(items, *is_output, &mut |this, value| {
                let object = this.object(value)?;
                visit(this, object)
            }),
        }
    }

    pub fn each_scalar_of(&mut self, object: Object<'a>, visit: &mut VisitScalar<'_, 'a>) -> Outcome<()> {
        if !object.is_array() {
            let datum = self.datum(object)?;
            return visit(self, datum);
        }
        let array = self.as_array(object)?;
        self.for_each(&array.extents, &mut |this, positions| {
            let datum = array.datum(this, positions)?;
            visit(this, datum)
        })
    }

    /// The next element of a vector that is gone through with a cursor. It is guarded, since a race could change
    /// a count between the pass that sized the vector and the one that fills it.
    pub fn next_in(&mut self, vector: &View, cursor: &Place) -> Outcome<Place> {
        let one = self.index(1);
        let position = self.advance(cursor, one)?;
        Ok(self.element(vector, &[(position, 1)]))
    }

    pub fn new_cursor(&mut self) -> Outcome<Place> {
        let zero = self.index(0);
        self.cell(zero)
    }

    pub fn construct(&mut self, expr: &'a Expr, items: &'a [ArrayItem]) -> Outcome<View> {
        let pieces = self.pieces(items, false)?;
        if self.is_host() && pieces.iter().any(|piece| self.has_to_be_evaluated_once(expr, piece)) {
            return self.construct_by_growing(expr.ty, &pieces);
        }
        let size = match expr.shape[..] {
            [Some(size)] => self.index(size),
            _ => self.weigh(&pieces, &|this, _, _| this.index(1))?,
        };
        let ty = match (expr.ty, pieces.first()) {
            (Type::Character(None), Some(Piece::Ready(ty, _))) => *ty,
            (Type::Character(None), _) => self.type_of_items(items)?,
            (ty, _) => ty.into(),
        };
        let vector = self.temporary(ty, &[size])?;
        let cursor = self.new_cursor()?;
        for piece in &pieces {
            self.each_object(piece, &mut |this, object| this.append(&vector, &cursor, object))?;
        }
        Ok(vector)
    }

    /// The type of strings that come from an implied loop. They may have to be worked out for it.
    fn type_of_items(&mut self, items: &'a [ArrayItem]) -> Outcome<SizedType> {
        if let Some(first) = first_value(items) {
            let ty = self.type_of(first)?;
            if !ty.lacks_length() {
                return Ok(ty);
            }
        }
        self.check_measurable(items)?;
        let zero = self.wide(0);
        let longest = self.cell(zero)?;
        self.each_item(items, false, &mut |this, value| {
            let object = this.object(value)?;
            let ty = this.type_of_object(&object, value);
            let length = this.length_of(ty).value;
            let so_far = this.load_word(&longest, ir::Type::I64);
            let most = this.builder.binary(Binary::Max, so_far, length);
            this.store_word(&longest, most)
        })?;
        let longest = self.load_word(&longest, ir::Type::I64);
        Ok(self.string_type(self.length(longest, None)))
    }

    /// Stores an object's scalars at a cursor into a [`Self::temporary`].
    pub fn append(&mut self, vector: &View, cursor: &Place, object: Object<'a>) -> Outcome<()> {
        self.each_scalar_of(object, &mut |this, datum| {
            let place = this.next_in(vector, cursor)?;
            this.put(&place, &datum)
        })
    }
}
