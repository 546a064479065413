//! Calls of the run time's functions, which [`cuf_abi::runtime`] declares.

use std::mem::offset_of;

use cuf_abi::Fault;
use cuf_abi::host::Context;
use cuf_abi::runtime::{Runtime, TransferAxis};

use super::WORD;
use crate::ir::{self, Callee, StatementKind, Value};
use crate::lower::data::Place;
use crate::lower::{FunctionLowerer, Outcome};

/// The most that a run-time function takes by address: the axes of a transfer of rank 15.
pub(super) const OPERAND_BYTES: usize = 15 * size_of::<TransferAxis>();

impl FunctionLowerer<'_> {
    /// Calls a run-time function, and leaves the current one if that fails. Its error then starts with the subject.
    /// The arguments are those that are declared, and integers are converted to the declared width.
    pub fn call_runtime(&mut self, function: Runtime, subject: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let site = self.site(Fault::Other, subject);
        let result = self.call_runtime_at(site, function, arguments)?;
        self.return_if_failed()?;
        Ok(result)
    }

    /// As [`Self::call_runtime`], for a function that has a result.
    pub fn ask_runtime(&mut self, function: Runtime, subject: &str, arguments: &[Value]) -> Outcome<Value> {
        let result = self.call_runtime(function, subject, arguments)?;
        result.ok_or_else(|| self.unexpected("the result of this run-time function"))
    }

    fn call_runtime_at(&mut self, site: u32, function: Runtime, declared: &[Value]) -> Outcome<Option<Value>> {
        let callee = Callee::Runtime(function);
        let signature = self.library.module.signature(callee);
        let mut arguments = vec![self.host()?.context, self.wide(site.into())];
        arguments.extend(declared);
        for (argument, &ty) in arguments.iter_mut().zip(&signature.parameters) {
            if ty.is_integer() && self.builder.type_of(*argument).is_integer() {
                *argument = self.builder.convert(ty, *argument);
            }
        }
        let result = signature.results.first().map(|&ty| self.builder.fresh(ty));
        self.builder.push(StatementKind::Call { results: result.into_iter().collect(), callee, arguments });
        Ok(result)
    }

    /// The address of a structure, or an array of them, for the next run-time call. Each field is a word at its offset.
    pub(super) fn runtime_operand(&mut self, fields: &[(usize, Value)]) -> Outcome<Value> {
        let room = self.host()?.operands.clone();
        for &(offset, value) in fields {
            if offset >= OPERAND_BYTES {
                return Err(self
                    .unsupported("an array of this rank is not supported here")
                    .help("use fewer dimensions"));
            }
            let value = self.builder.widen(value);
            self.store_word(&room.part(WORD, offset as u64), value)?;
        }
        Ok(self.address_of(&room))
    }

    pub(super) fn context_field(&mut self, offset: usize) -> Outcome<Value> {
        let field = self.in_context(offset)?;
        Ok(self.load_word(&field, ir::Type::I64))
    }

    fn in_context(&mut self, offset: usize) -> Outcome<Place> {
        let context = self.host()?.context;
        let field = self.initialised_at("context", WORD, context).part(WORD, offset as u64);
        self.describe_context(&field);
        Ok(field)
    }

    pub(super) fn return_if_failed(&mut self) -> Outcome<()> {
        // Even a callee that stores nothing sets this, when one of its checks fails.
        let flag = Place { is_volatile: true, ..self.in_context(offset_of!(Context, failed))? };
        let failed = self.load_word(&flag, ir::Type::I64);
        let has_failed = self.truth(failed);
        self.when(has_failed, |this| {
            this.builder.push(StatementKind::Return);
            Ok(())
        })
    }

    /// A check in host code. A function that C calls has no parameter for the context, and reports a fault itself.
    pub fn fault_unless(
        &mut self,
        holds: Value,
        fallback: Option<Value>,
        site: u32,
        details: [Value; 2],
    ) -> Outcome<()> {
        let context = self.host()?.context;
        if self.builder.op(context) == ir::Op::Parameter(0) {
            self.builder.push(StatementKind::Check { site, holds, fallback, details });
            return Ok(());
        }
        let fault = |this: &mut Self| {
            this.call_runtime_at(site, Runtime::fault, &details)?;
            this.builder.push(StatementKind::Return);
            Ok(())
        };
        let fallback = fallback.unwrap_or_else(|| self.builder.boolean(false));
        self.branch(holds, |_| Ok(()), |this| this.branch(fallback, |_| Ok(()), fault))
    }
}
