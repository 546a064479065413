//! What Rust passes and takes that has no descriptor of its own: closures, and results that are arrays or strings.

use cuf_abi::descriptor::Field;
use cuf_abi::runtime::Runtime;

use super::WORD;
use super::result::as_described;
use super::signature::Returning;
use crate::arena::Id;
use crate::ir::{self, Binary, Value};
use crate::lower::layout::variable_holds_type;
use crate::lower::{FunctionLowerer, LibraryLowerer, Outcome};
use crate::sema::program::{Expr, Indirection, Intent, Procedure, Program, Storage, Type, Variable};
use crate::sema::tree;

impl LibraryLowerer<'_> {
    /// Why Rust cannot give a dummy, if that is for its being a string or a procedure.
    pub(super) fn obstacle_to_passing(&self, id: Id<Variable>) -> Option<String> {
        let Variable { name, ty, shape, indirection, data, .. } = &self.program.variables[id];
        if *ty == Type::Character(None) && (shape.rank() > 0 || indirection.is_some() || data.is_some()) {
            return Some(format!("`{name}` takes its length from the caller, and is not a plain scalar"));
        }
        if ty.is_quad() {
            return Some(format!("`{name}` is of kind 16, which Rust has no type for"));
        }
        if !self.program.is_procedure(*ty) {
            return None;
        }
        let caller = self.program.closures.get(&id).map(|&caller| &self.program.procedures[caller]);
        match caller {
            Some(caller) if !self.passes_addresses(caller) && !self.passes_quads(caller) => None,
            _ => Some(format!(
                "a closure cannot stand for `{name}`: that needs a dummy procedure with an interface of plain host data"
            )),
        }
    }

    fn passes_quads(&self, procedure: &Procedure) -> bool {
        procedure.dummies.iter().chain(&procedure.result).any(|&id| self.program.variables[id].ty.is_quad())
    }

    fn passes_addresses(&self, procedure: &Procedure) -> bool {
        let mut variables = procedure.dummies.iter().chain(&procedure.result);
        variables.any(|&id| self.layouts.holds_addresses(self.program.variables[id].ty))
    }

    /// Why Rust cannot take a result, if that is so.
    pub(super) fn obstacle_to_returning(&self, result: &Variable) -> Option<String> {
        let is_string = result.ty == Type::Character(None) && result.shape.rank() == 0 && result.data.is_none();
        let reason = match Returning::of(result) {
            _ if self.program.is_procedure(result.ty) => "a procedure pointer",
            _ if result.ty.is_quad() => "of kind 16, which Rust has no type for",
            Returning::Values(_) | Returning::Address => return None,
            _ if result.indirection == Some(Indirection::Pointer) => "a pointer",
            _ if is_string => return None,
            _ if result.shape.rank() == 0 => "an allocatable scalar",
            _ if self.layouts.holds_addresses(result.ty) => "an array of a type that holds addresses",
            _ if variable_holds_type(self.program, &as_described(result)) => "an array whose type or length may vary",
            _ => return None,
        };
        Some(format!("its result is {reason}"))
    }
}

/// Whether a closure's changes to a variable of its interface count.
pub fn is_given_back(variable: &Variable) -> bool {
    !matches!(variable.storage, Storage::Dummy) || !variable.is_value && variable.intent != Some(Intent::In)
}

impl<'a> FunctionLowerer<'a> {
    /// The address of a procedure value for the closure that the run time knows by this handle. The value is good
    /// until the call from Rust ends, as that of an internal procedure is until its host's call does.
    pub(super) fn closure_from_rust(&mut self, caller: Id<Procedure>, handle: Value) -> Outcome<Value> {
        let owner = self.wide(Program::procedure_number(caller));
        let serial = self.ask_runtime(Runtime::open_frame, "", &[owner, handle])?;
        let number = self.with_serial(owner, serial);
        self.word_list(&[number])
    }

    /// Calls the closure that the number stands for, with these variables as [`cuf_abi::runtime::Piece`]s.
    pub fn call_rust(&mut self, own: Id<Procedure>, number: &'a Expr, variables: &'a [Option<Expr>]) -> Outcome<()> {
        let number = self.number(number)?;
        let message = "a Rust closure is called after the call that it was given to has returned";
        let handle = self.find_frame(own, number, message)?;
        if self.library.passes_addresses(&self.program.procedures[own]) {
            return self.misfit();
        }
        let mut words = Vec::new();
        for variable in variables.iter().flatten() {
            let view = self.view(variable)?;
            let view = self.checked(&view);
            let first = self.element_at(&view, &[]);
            let is_written = tree::root(variable).is_some_and(|id| is_given_back(&self.program.variables[id]));
            if is_written {
                self.mark_written(&first)?;
            }
            let count = self.size_of(&view.dimensions);
            let each = self.length_of(first.sized_type()).value;
            let extents: Vec<_> = view.dimensions.iter().map(|dimension| dimension.extent).collect();
            words.extend([
                self.address_of(&first),
                self.builder.binary(Binary::Multiply, count, each),
                self.wide(is_written.into()),
                self.word_list(&extents)?,
                self.wide(extents.len() as i64),
            ]);
        }
        let pieces = self.word_list(&words)?;
        let count = self.wide(variables.len() as i64);
        self.call_runtime(Runtime::call_closure, "", &[handle, pieces, count]).map(drop)
    }

    /// Calls a function whose result is an array or a string, and describes that at `address` as an allocatable that
    /// counts from 1. A string is a vector of bytes.
    pub(super) fn call_for_rust(
        &mut self,
        function: Id<ir::Function>,
        arguments: Vec<Value>,
        result: &Variable,
        address: Value,
    ) -> Outcome<()> {
        let own = self.new_descriptor(&as_described(result), result.shape.rank())?;
        self.call_function(function, arguments, Some(&own.place))?;
        let view = self.described(&own);
        let mut extents: Vec<_> = view.dimensions.iter().map(|dimension| dimension.extent).collect();
        if extents.is_empty() {
            extents.push(self.length_of(view.origin.sized_type()).value);
        }
        let bounds: Vec<_> = extents.into_iter().map(|extent| (self.wide(1), extent)).collect();
        let dimensions = self.packed_dimensions(&bounds);
        let size = self.size_of(&dimensions);
        let start = self.load_field(&own.place, Field::Address);
        let is_allocated = self.truth(start);
        self.require_that(is_allocated, &format!("the result `{}` is not allocated", result.name));
        let theirs = self.place_at(&result.name, WORD, address);
        self.write_descriptor(&theirs, start, size, &dimensions)
    }
}
