//! Host variables with `bind(c)`, whose storage is a symbol of the object code, and the symbols that must stay undefined.

use super::LibraryLowerer;
use super::host::is_c_identifier;
use super::layout::{constant_extents, element_count};
use crate::ir::CVariable;
use crate::source::Diagnostic;

impl LibraryLowerer<'_> {
    /// In a library that calls no other code, a variable with a C name of its own stays like any other.
    pub(super) fn add_c_variables(&mut self, errors: &mut Vec<Diagnostic>) {
        let mut shared: Vec<CVariable> = Vec::new();
        for (id, variable) in self.program.variables.iter() {
            let (Some(symbol), Some(&Ok(number))) = (&variable.c_name, self.variable_numbers.get(&id)) else {
                continue;
            };
            if variable.data.is_some() || variable.indirection.is_some() {
                continue;
            }
            if !is_c_identifier(symbol) {
                let message = format!("`{symbol}`, the C name of `{}`, is not an identifier", variable.name);
                errors.push(Diagnostic::error(variable.span, message));
                continue;
            }
            let described = &self.description.variables[number as usize];
            let bytes = described.element_bytes.saturating_mul(element_count(&constant_extents(&variable.shape)));
            let initial = described.initial.clone();
            match shared.iter_mut().find(|known| known.symbol == *symbol) {
                Some(known) => {
                    known.numbers.push(number);
                    known.bytes = known.bytes.max(bytes);
                    if known.initial.is_empty() {
                        known.initial = initial;
                    }
                }
                None => shared.push(CVariable { symbol: symbol.clone(), numbers: vec![number], bytes, initial }),
            }
        }
        let meets_c = self.options.whole_program || self.module.externals.iter().next().is_some();
        shared.retain(|variable| meets_c || variable.numbers.len() > 1);
        self.module.c_variables = shared;
    }

    /// Lists what the library has its own version of, though the Fortran would mean that of any code linked to it.
    pub(super) fn add_rivals(&mut self) {
        if !self.module.has_weak_externals {
            return;
        }
        self.module.rivals.extend(self.program.external_intrinsics.iter().cloned());
        // Other code changes a block only if it is called.
        if self.module.externals.iter().next().is_some() {
            let is_shared = |symbol: &&String| self.module.c_variables.iter().any(|it| it.symbol == **symbol);
            let private = Vec::from_iter(self.program.private_commons.iter().filter(|it| !is_shared(it)).cloned());
            self.module.rivals.extend(private);
        }
        self.module.rivals.sort();
        self.module.rivals.dedup();
    }
}
