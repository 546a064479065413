//! Primitives that take or give strings.

use super::Arguments;
use crate::ir::{self, Binary, Compare, Op, Unary, Value};
use crate::lower::array::Object;
use crate::lower::data::Datum;
use crate::lower::layout::stored_type;
use crate::lower::string::{Characters, Search, SizedType};
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::{Expr, Intrinsic, Operator};

impl<'a> FunctionLowerer<'a> {
    pub(super) fn string_intrinsic(
        &mut self,
        expr: &'a Expr,
        intrinsic: Intrinsic,
        arguments: Arguments<'a>,
    ) -> Outcome<Object<'a>> {
        let operands: Vec<&Expr> = arguments.0.iter().flatten().collect();
        if let (Intrinsic::Resize, &[string, length]) = (intrinsic, &operands[..]) {
            return self.resize(string, length);
        }
        let objects = self.elemental_operands(intrinsic, &operands)?;
        let ty = match intrinsic {
            Intrinsic::AdjustLeft | Intrinsic::AdjustRight => self.type_of_object(&objects[0], operands[0]),
            Intrinsic::LastString | Intrinsic::FirstString => {
                return self.extreme_of_strings(intrinsic, &operands, objects);
            }
            _ => SizedType::from(expr.ty),
        };
        self.on_data(ty, objects, move |this, data| {
            this.at(expr.span);
            match this.on_strings(intrinsic, data)? {
                Datum::Number(value) => Ok(Datum::Number(this.builder.convert(stored_type(expr.ty), value))),
                string => Ok(string),
            }
        })
    }

    fn resize(&mut self, string: &'a Expr, length: &'a Expr) -> Outcome<Object<'a>> {
        let ty = self.declared_string_type("character", length)?;
        let length = self.length_of(ty);
        let object = self.operand_value(string)?;
        self.on_data(ty, vec![object], move |this, data| match data {
            [Datum::String(string)] => Ok(Datum::String(this.resized(string, length))),
            _ => Err(this.unexpected("this string")),
        })
    }

    /// `max` or `min`, which is as long as the longest operand.
    fn extreme_of_strings(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[&Expr],
        objects: Vec<Object<'a>>,
    ) -> Outcome<Object<'a>> {
        let mut longest = self.wide(0);
        for (object, operand) in objects.iter().zip(operands) {
            let ty = self.type_of_object(object, operand);
            let length = self.length_of(ty);
            longest = self.builder.binary(Binary::Max, longest, length.value);
        }
        let ty = self.string_type(self.length(longest, None));
        let operator = if intrinsic == Intrinsic::LastString { Operator::Greater } else { Operator::Less };
        let presence: Vec<_> = operands.iter().map(|operand| self.presence_of_argument(operand)).collect();
        self.on_data(ty, objects, move |this, data| {
            let best = this.local("temporary", ty, 1)?;
            this.store(&best, &data[0])?;
            for (string, is_present) in data.iter().zip(&presence).skip(1) {
                let so_far = this.load(&best);
                let is_better = this.operate(operator, string, &so_far)?;
                let is_better = this.as_number(&is_better)?;
                let is_taken = is_present.map_or(is_better, |is_present| this.builder.and(is_present, is_better));
                this.when(is_taken, |this| this.store(&best, string))?;
            }
            Ok(this.load(&best))
        })
    }

    fn on_strings(&mut self, intrinsic: Intrinsic, data: &[Datum]) -> Outcome<Datum> {
        use Datum::{Number, String};
        use Intrinsic::*;
        Ok(match (intrinsic, data) {
            (Character, &[Number(code)]) => {
                let code = self.builder.convert(ir::Type::I8, code);
                String(self.string_of_code(code)?)
            }
            (CharacterCode, [String(string)]) => Number(self.only_code(string)?),
            (Trim, [String(string)]) => String(self.trimmed(string)?),
            (TrimmedLength, [String(string)]) => Number(self.trimmed(string)?.length.value),
            (AdjustLeft, [String(string)]) => String(self.adjusted_left(string)?),
            (AdjustRight, [String(string)]) => String(self.adjusted_right(string)?),
            (Repeat, [String(string), Number(copies)]) => {
                let copies = self.bound(*copies);
                let zero = self.wide(0);
                let holds = self.builder.compare(Compare::LessEqual, zero, copies);
                self.guard_that(holds, "`repeat` cannot make {0} copies", &[copies]);
                let copies = self.builder.select(holds, copies, zero);
                String(self.repeated(string, copies)?)
            }
            (Index | Scan | Verify, [String(string), String(pattern), back @ ..]) => {
                let is_backwards = match back {
                    [back] => self.as_number(back)?,
                    _ => self.builder.boolean(false),
                };
                let search = match intrinsic {
                    Index => Search::Index,
                    Scan => Search::Scan,
                    _ => Search::Verify,
                };
                Number(self.search(search, [string, pattern], is_backwards)?)
            }
            _ => return Err(self.unexpected("this intrinsic")),
        })
    }

    /// The code of a string that has to be one character long.
    fn only_code(&mut self, string: &Characters) -> Outcome<Value> {
        let length = string.length.value;
        let is_single = self.builder.compare_constant(Compare::Equal, length, 1);
        self.guard_that(is_single, "`ichar` and `iachar` need one character, and are given {0}", &[length]);
        let run = self.joined(string)?;
        let first = self.wide(0);
        let code = self.code_at(&run, first);
        Ok(self.builder.node(ir::Type::I32, Op::Unary(Unary::ZeroExtend, code)))
    }
}
