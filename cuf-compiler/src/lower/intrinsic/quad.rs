//! The functions of `real(16)` and `complex(16)`, which the run time works out.

use cuf_abi::runtime::Runtime;
use cuf_quad::Function;

use crate::ir::Value;
use crate::lower::data::Datum;
use crate::lower::{FunctionLowerer, Outcome};
use crate::sema::program::Type;

const ARGUMENT: Type = Type::Complex(16);

impl FunctionLowerer<'_> {
    pub(super) fn quad_function(&mut self, function: Function, arguments: &[Datum], ty: Type) -> Outcome<Datum> {
        if !self.is_host() {
            return Err(self.quad_on_device());
        }
        let parts = self.local("arguments", ARGUMENT, 2)?;
        let zero = self.whole_number(ARGUMENT, 0)?;
        for position in 0..2 {
            let argument = self.converted(arguments.get(position).unwrap_or(&zero), ARGUMENT)?;
            self.store(&parts.part(ARGUMENT, position as u64 * self.layouts.bytes(ARGUMENT)), &argument)?;
        }
        let number = self.wide(function.number().into());
        let address = self.address_of(&parts);
        self.call_runtime(Runtime::quad_function, "", &[number, address])?;
        Ok(self.load(&parts.part(ty, 0)))
    }

    pub(super) fn quad_hypot(&mut self, a: Value, b: Datum) -> Outcome<Datum> {
        let hypot = Function::named("hypot", false).ok_or_else(|| self.unexpected("the lack of `hypot`"))?;
        self.quad_function(hypot, &[Datum::Number(a), b], Type::Real(16))
    }

    pub fn quad_on_device(&self) -> crate::source::Diagnostic {
        self.unsupported("`real(16)` and `complex(16)` are supported only in host code")
            .help("use kind 8 on the device")
    }
}
