//! Calls from C, and the addresses that stand for procedure values there.
//!
//! A procedure's *C entry* takes its arguments as [`super::external`] passes them. It has no context among them, so each
//! call out of the library leaves its context and its scratch depth where the thread can find them. If the procedure
//! fails, the entry and all later ones return 0, and the Fortran that called out returns as soon as C does.
//!
//! The number of a procedure value is negative if it holds an address that is no C entry, with the highest bit set.

use cuf_abi::runtime::Runtime;

use super::signature::{Passing, Returning};
use super::{WORD, is_device, space};
use crate::arena::Id;
use crate::ir::{
    self, Aggregates, Binary, Builder, Callee, Compare, External, FunctionKind, Signature, StatementKind, Symbol, Value,
};
use crate::lower::data::{Datum, Place};
use crate::lower::layout::stored_type;
use crate::lower::scalars::values_of;
use crate::lower::{FunctionLowerer, LibraryLowerer, Outcome, mangled_name, qualified_name};
use crate::sema::program::{Body, Expr, Procedure, Program, Type, Variable};

const FOREIGN: i64 = i64::MIN;

impl LibraryLowerer<'_> {
    /// The function that C calls for a host procedure.
    pub fn c_entry(&mut self, id: Id<Procedure>) -> Outcome<Id<ir::Function>> {
        let function = self.host_function(id)?.function;
        if let Some(known) = self.c_entries.get(&id) {
            return known.clone();
        }
        let procedure = &self.program.procedures[id];
        let symbol = self.symbol(format!("{}FromC", mangled_name(procedure)));
        let builder = Builder::new(symbol, procedure.span, FunctionKind::Host);
        // It may need its own address.
        let entry = self.module.functions.add(builder.function.clone());
        self.c_entries.insert(id, Ok(entry));
        let built = self.in_new_function(qualified_name(procedure), builder, |this| this.c_entry_body(id, function));
        let outcome = built.map(|(built, _, aggregates)| {
            self.module.functions[entry] = built;
            self.module.c_entries.insert(entry, aggregates);
            entry
        });
        self.c_entries.insert(id, outcome.clone());
        outcome
    }
}

impl<'a> FunctionLowerer<'a> {
    fn symbol_address(&mut self, symbol: Symbol) -> Value {
        let callee = Callee::AddressOf(symbol);
        self.builder.define(ir::Type::I64, |it| StatementKind::Call {
            results: vec![it],
            callee,
            arguments: Vec::new(),
        })
    }

    /// The thread's word for the address of the context and the depth of its innermost call out.
    fn caller_word(&mut self) -> Place {
        let address = self.symbol_address(Symbol::Caller);
        self.place_at("caller", WORD, address)
    }

    /// Makes a call of code that may call back.
    pub(super) fn call_out(&mut self, call: StatementKind) -> Outcome<()> {
        self.call_runtime(Runtime::io_hand_over, "", &[])?;
        let own = [self.host()?.context, self.next_depth()?];
        let own = self.word_list(&own)?;
        let word = self.caller_word();
        let outer = self.load_word(&word, ir::Type::I64);
        self.store_word(&word, own)?;
        self.builder.push(call);
        self.store_word(&word, outer)?;
        self.return_if_failed()
    }

    /// Why C cannot call a procedure, if that is so.
    fn obstacle_to_c(&self, procedure: &Procedure) -> Option<String> {
        if procedure.attribute.is_kernel() {
            return Some("it is a kernel".to_owned());
        }
        if let Some(result) = procedure.result.map(|result| &self.program.variables[result]) {
            let fits = match Returning::of(result) {
                Returning::Values(_) => true,
                Returning::Address if matches!(result.ty, Type::Character(_)) && procedure.c_name.is_none() => false,
                _ if result.ty == Type::Complex(16) => false,
                Returning::Address => self.c_scalar(result.ty).is_some() || self.aggregate(result).is_some(),
                Returning::Descriptor => false,
            };
            if !fits {
                return Some("C has no such result".to_owned());
            }
        }
        for dummy in procedure.dummies.iter().map(|&dummy| &self.program.variables[dummy]) {
            let reason = match Passing::of(dummy) {
                _ if self.program.is_procedure(dummy.ty) && dummy.is_value => continue,
                _ if self.program.is_procedure(dummy.ty) => "is a procedure pointer",
                Passing::Descriptor | Passing::Class => "needs a descriptor",
                Passing::String if procedure.c_name.is_some() => "needs a descriptor",
                _ if self.layouts.holds_addresses(dummy.ty) => "has allocatable or pointer components",
                _ if is_device(space(dummy.data)) => "is device data",
                _ if dummy.is_value
                    && let Some(reason) = self.obstacle_to_value(dummy) =>
                {
                    reason
                }
                _ => continue,
            };
            return Some(format!("`{}` {reason}", dummy.name));
        }
        None
    }

    fn c_entry_body(&mut self, id: Id<Procedure>, function: Id<ir::Function>) -> Outcome<Aggregates> {
        let procedure = &self.program.procedures[id];
        if let Some(reason) = self.obstacle_to_c(procedure) {
            return Err(self.unsupported(format!("C cannot call `{}`, because {reason}", procedure.name)));
        }
        let dummies: Vec<_> = procedure.dummies.iter().map(|&dummy| &self.program.variables[dummy]).collect();
        let mut given = Vec::new();
        let mut aggregates = Aggregates::default();
        for dummy in &dummies {
            let position = self.builder.function.parameters.len();
            aggregates.parameters.extend(self.aggregate(dummy).filter(|_| dummy.is_value).map(|it| (position, it)));
            let ty = self.c_scalar(dummy.ty).filter(|_| dummy.is_value).unwrap_or(ir::Type::I64);
            given.push((!dummy.is_label).then(|| self.builder.parameter(ty, None)));
        }
        let mut lengths = Vec::new();
        for dummy in &dummies {
            let has_length = matches!(dummy.ty, Type::Character(_)) && procedure.c_name.is_none();
            lengths.push(has_length.then(|| self.builder.parameter(ir::Type::I64, None)));
        }
        let result = procedure.result.map(|result| &self.program.variables[result]);
        let in_memory = result.filter(|result| Returning::of(result) == Returning::Address);
        aggregates.result = in_memory.and_then(|result| self.aggregate(result));
        let structure = aggregates.result.is_some().then(|| self.builder.parameter(ir::Type::I64, None));
        for ty in result.filter(|_| structure.is_none()).map_or(Vec::new(), |result| self.c_result_types(result.ty)) {
            let variable = self.builder.variable(ty);
            self.builder.function.results.push(variable);
        }
        let chosen_label = dummies.iter().any(|dummy| dummy.is_label).then(|| self.builder.variable(ir::Type::I32));
        self.builder.function.results.extend(chosen_label);

        let mut arguments = self.find_caller(procedure)?.to_vec();
        self.begin_host_frame(arguments[0], arguments[1])?;
        self.return_if_failed()?;
        if let Some(host) = self.usages.frame_taken_by(id) {
            arguments.push(self.sole_frame(host, procedure)?);
        }
        let mut flags = Vec::new();
        for ((dummy, value), length) in dummies.into_iter().zip(given).zip(lengths) {
            let Some(value) = value else {
                let flag = self.local(&dummy.name, dummy.ty, 1)?;
                let not_taken = self.builder.integer(stored_type(dummy.ty), 0);
                self.store_word(&flag, not_taken)?;
                let address = self.address_of(&flag);
                arguments.extend(self.passed_from_c(dummy, address, None)?);
                flags.push(flag);
                continue;
            };
            arguments.extend(self.passed_from_c(dummy, value, length)?);
        }
        let room = match (in_memory, structure) {
            (Some(result), Some(address)) => Some(self.place_at("result", result.ty, address)),
            (Some(result), None) => Some(self.local("result", result.ty, 1)?),
            (None, _) => None,
        };
        let returned = self.call_function(function, arguments, room.as_ref())?;
        let mut values = returned.as_ref().map_or(Vec::new(), values_of);
        values.extend(chosen_label.map(|_| self.number_of_label(&flags)));
        for (position, variable) in self.builder.function.results.clone().into_iter().enumerate() {
            let ty = self.builder.function.variables[variable].0;
            values.extend(room.as_ref().map(|room| self.load_word(room, ty)));
            let value = self.builder.convert(ty, values[position]);
            self.builder.set(variable, value);
        }
        Ok(aggregates)
    }

    /// The position of the flag that a `return` has set, or 0.
    fn number_of_label(&mut self, flags: &[Place]) -> Value {
        let mut chosen = self.builder.integer(ir::Type::I32, 0);
        for (number, flag) in (1..).zip(flags) {
            let flag = self.load_word(flag, ir::Type::I32);
            let is_set = self.truth(flag);
            let number = self.builder.integer(ir::Type::I32, number);
            chosen = self.builder.select(is_set, number, chosen);
        }
        chosen
    }

    fn c_result_types(&self, ty: Type) -> Vec<ir::Type> {
        self.c_scalar(ty).map_or_else(|| vec![stored_type(ty); 2], |ty| vec![ty])
    }

    /// The context and the first scratch depth. Without them there is no way to report a fault, so the process ends.
    fn find_caller(&mut self, procedure: &Procedure) -> Outcome<[Value; 2]> {
        let word = self.caller_word();
        let caller = self.load_word(&word, ir::Type::I64);
        let is_missing = self.builder.compare_constant(Compare::Equal, caller, 0);
        self.when(is_missing, |this| {
            let text = format!("error: C calls `{}` on a thread where Fortran has not called C\n", procedure.name);
            let table = this.library.module.tables.add(ir::Table(text.clone().into_bytes()));
            let region = this.unique_region("message", ir::Memory::Table(table));
            let start = this.start_of(Type::Character(Some(1)), region);
            let standard_error = this.builder.integer(ir::Type::I32, 2);
            let arguments = vec![standard_error, this.address_of(&start), this.wide(text.len() as i64)];
            this.call_c_library("write", arguments);
            // As for any other fault. Unlike `abort`, this lets the run time write out the program's files.
            let status = this.builder.integer(ir::Type::I32, 2);
            this.call_c_library("exit", vec![status]);
            Ok(())
        })?;
        let caller = self.place_at("caller", WORD, caller);
        Ok([0, 8].map(|offset| self.load_word(&caller.part(WORD, offset), ir::Type::I64)))
    }

    fn call_c_library(&mut self, name: &str, arguments: Vec<Value>) {
        let parameters = arguments.iter().map(|&value| self.builder.type_of(value)).collect();
        let external = External::plain(name.to_owned(), Signature { parameters, results: Vec::new() });
        let callee = Callee::External(self.library.module.externals.add(external));
        self.builder.push(StatementKind::Call { results: Vec::new(), callee, arguments });
    }

    /// An address cannot say which call of its host an internal procedure belongs to.
    fn sole_frame(&mut self, host: Id<Procedure>, procedure: &Procedure) -> Outcome<Value> {
        let owner = self.wide(Program::procedure_number(host));
        let address = self.ask_runtime(Runtime::sole_frame, "", &[owner])?;
        let is_found = self.truth(address);
        let message = format!(
            "C calls the internal procedure `{}` while there is no call of `{}`, or more than one",
            procedure.name, self.program.procedures[host].name
        );
        self.require_that(is_found, &message);
        Ok(address)
    }

    /// The arguments for a dummy, as its [`Passing`] lists them. Nothing says how many elements C has.
    fn passed_from_c(&mut self, dummy: &Variable, value: Value, length: Option<Value>) -> Outcome<Vec<Value>> {
        let is_present = dummy.is_optional.then(|| self.truth(value));
        let mut arguments = Vec::from_iter(is_present);
        let passing = Passing::of(dummy);
        if dummy.is_value {
            let value = if self.program.is_procedure(dummy.ty) { self.number_at(value)? } else { value };
            let copy = if self.aggregate(dummy).is_some() {
                self.place_at(&dummy.name, dummy.ty, value)
            } else {
                let copy = self.local(&dummy.name, dummy.ty, 1)?;
                self.store_word(&copy, value)?;
                copy
            };
            match passing {
                Passing::Value(_) => arguments.extend(values_of(&self.load(&copy))),
                _ => arguments.extend([self.address_of(&copy), self.wide(1)]),
            }
            return Ok(arguments);
        }
        let most = if self.options.large_arrays { 1 << 60 } else { i32::MAX.into() };
        let count = self.wide(if dummy.shape.rank() == 0 { 1 } else { most });
        let none = self.wide(cuf_abi::UNALLOCATED);
        let exists = self.truth(value);
        arguments.extend([value, self.builder.select(exists, count, none)]);
        arguments.extend(length.filter(|_| passing == Passing::String));
        Ok(arguments)
    }

    /// The address of a procedure that is taken as a value.
    fn code_of(&mut self, id: Id<Procedure>) -> Outcome<Value> {
        let procedure = &self.program.procedures[id];
        if let Body::External = procedure.body {
            let symbol = self.external_symbol(procedure)?;
            let signature = Signature { parameters: Vec::new(), results: Vec::new() };
            let external = self.library.module.externals.add(External::plain(symbol, signature));
            return Ok(self.symbol_address(Symbol::External(external)));
        }
        let entry = self.library.c_entry(id)?;
        self.host()?.callees.push(id);
        Ok(self.symbol_address(Symbol::Function(entry)))
    }

    /// The procedures that are taken as values, and have an address.
    fn with_code(&self) -> Vec<Id<Procedure>> {
        let has_code = |procedure: &Procedure| match procedure.body {
            Body::External => true,
            Body::Defined(_) => self.obstacle_to_c(procedure).is_none(),
            _ => false,
        };
        self.program.procedures.iter().filter(|(_, it)| it.is_value && has_code(it)).map(|(id, _)| id).collect()
    }

    /// The address for a procedure value's number. One that C cannot call gets a negative number in its place, which
    /// only [`Self::number_at`] can use.
    pub fn code_address(&mut self, number: Value) -> Outcome<Value> {
        let which = self.builder.binary_constant(Binary::And, number, Program::PROCEDURE_MASK);
        let mut candidates = self.with_code();
        if let Some(constant) = self.builder.as_integer(which) {
            let is_it = |id: Id<Procedure>| Program::procedure_number(id) == constant;
            candidates.retain(|&id| is_it(id));
            // Its name says that it is meant for C.
            let bound = self.program.procedures.iter().find(|&(id, it)| is_it(id) && it.c_name.is_some());
            if let Some((id, _)) = bound {
                return self.code_of(id);
            }
        }
        let mut address = self.flipped(number);
        for id in candidates {
            let is_it = self.builder.compare_constant(Compare::Equal, which, Program::procedure_number(id));
            let code = self.code_of(id)?;
            address = self.builder.select(is_it, code, address);
        }
        Ok(address)
    }

    /// The number of the procedure value for an address.
    fn number_at(&mut self, address: Value) -> Outcome<Value> {
        let mut number = self.flipped(address);
        for id in self.with_code() {
            // Only its C entry can find its frame.
            if self.usages.frame_taken_by(id).is_none() {
                let code = self.code_of(id)?;
                let is_it = self.builder.compare(Compare::Equal, address, code);
                let own = self.wide(Program::procedure_number(id));
                number = self.builder.select(is_it, own, number);
            }
        }
        Ok(number)
    }

    /// With the other highest bit, unless it is 0.
    pub(super) fn flipped(&mut self, value: Value) -> Value {
        let flipped = self.builder.binary_constant(Binary::Xor, value, FOREIGN);
        let is_set = self.truth(value);
        self.builder.select(is_set, flipped, value)
    }

    /// `c_f_procpointer`.
    pub fn point_at_code(&mut self, address: &'a Expr, pointer: &'a Expr) -> Outcome<()> {
        let address = self.number(address)?;
        let number = self.number_at(address)?;
        let place = self.place(pointer)?;
        self.store(&place, &Datum::Number(number))
    }

    /// What an external procedure gets for a dummy procedure.
    pub(super) fn procedure_for_c(&mut self, value: &Place, is_present: Value, callee: &str) -> Outcome<Value> {
        let none = self.wide(0);
        let number = self.builder.variable_with(none);
        self.when(is_present, |this| {
            let loaded = this.number_in(Datum::Record(value.clone()))?;
            this.builder.set(number, loaded);
            Ok(())
        })?;
        let number = self.builder.get(number);
        let address = self.code_address(number)?;
        let is_code = self.builder.compare(Compare::LessEqual, none, address);
        let message =
            format!("`{callee}` is given a procedure whose dummies or result only Fortran in these files can pass");
        self.require_that(is_code, &message);
        Ok(address)
    }
}
