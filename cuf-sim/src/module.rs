//! A loaded PTX text and its kernels.

use crate::decode;
use crate::error::{Error, Result};
use crate::launch::{limits, volume};
use crate::memory::Memory;
use crate::program::Program;
use cuf_ptx::{Directives, Operand, Space, Statement, Variable};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// A PTX text whose variables live on one device.
pub struct Module {
    syntax: cuf_ptx::Module,
    /// The address and size of each `.global` and `.const` variable, by its name and the line that declares it.
    storage: HashMap<(String, u32), (u64, u64)>,
    kernels: HashMap<String, OnceLock<Result<Kernel>>>,
}

/// A decoded kernel, cheap to clone.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Arc<Program>,
}

impl Module {
    pub(crate) fn load(syntax: cuf_ptx::Module, memory: &mut Memory) -> Result<Self> {
        if syntax.address_size != 64 {
            return Err(cuf_ptx::Error { line: 1, message: "the simulator needs `.address_size 64`".into() }.into());
        }
        let kernels = syntax.entries().map(|entry| (entry.name.clone(), OnceLock::new())).collect();
        let mut module = Self { syntax, storage: HashMap::new(), kernels };
        match module.create_variables(memory) {
            Ok(()) => Ok(module),
            Err(error) => module.unload(memory).and(Err(error)),
        }
    }

    pub(crate) fn unload(self, memory: &mut Memory) -> Result<()> {
        let mut addresses: Vec<u64> = self.storage.into_values().map(|(address, _)| address).collect();
        // Later allocations reuse these, and must not depend on a hash map's order.
        addresses.sort_unstable();
        addresses.into_iter().try_for_each(|address| memory.free(address))
    }

    fn create_variables(&mut self, memory: &mut Memory) -> Result<()> {
        let statements = self.syntax.functions.iter().flat_map(|function| function.body.iter().flatten());
        let nested = statements.filter_map(|item| if let Statement::Variable(v) = item { Some(v) } else { None });
        let stored =
            |variable: &&Variable| matches!(variable.space, Space::Global | Space::Const) && !variable.is_extern;
        let variables: Vec<&Variable> = self.syntax.variables.iter().chain(nested).filter(stored).collect();
        for variable in &variables {
            let address = memory.allocate(variable.size(), 0, Some(variable.name.clone()))?;
            if let Some((twin, _)) =
                self.storage.insert((variable.name.clone(), variable.line), (address, variable.size()))
            {
                memory.free(twin)?;
            }
        }
        for variable in variables {
            let Some(address) = self.address_of(variable) else { continue };
            let elements = memory.bytes(address, variable.size())?.chunks_mut(variable.ty.size() as usize);
            for (element, value) in elements.zip(&variable.initialiser) {
                let bits = self.initial_bits(value, variable).ok_or_else(|| cuf_ptx::Error {
                    line: variable.line,
                    message: format!("the simulator cannot compute the initial value of `{}`", variable.name),
                })?;
                element.iter_mut().zip(bits.to_le_bytes()).for_each(|(to, from)| *to = from);
            }
        }
        Ok(())
    }

    fn initial_bits(&self, value: &Operand, variable: &Variable) -> Option<u64> {
        let address = |name: &str, offset: i64| Some(self.variable(name).ok()?.0.wrapping_add_signed(offset));
        match value {
            Operand::Name(name) => address(name, 0),
            Operand::Offset(name, offset) | Operand::Generic(name, offset) => address(name, *offset),
            Operand::Byte(mask, value) => {
                (self.initial_bits(value, variable)? & mask).checked_shr(mask.trailing_zeros())
            }
            _ => decode::literal(value, variable.ty),
        }
    }

    pub(crate) fn address_of(&self, variable: &Variable) -> Option<u64> {
        self.storage.get(&(variable.name.clone(), variable.line)).map(|&(address, _)| address)
    }

    /// The text as it was read.
    pub fn syntax(&self) -> &cuf_ptx::Module {
        &self.syntax
    }

    /// The global address and the size of a `.global` or `.const` variable.
    pub fn variable(&self, name: &str) -> Result<(u64, u64)> {
        let mut declarations = self.syntax.variables.iter().filter(|variable| variable.name == name);
        let found = declarations.find_map(|variable| Some((self.address_of(variable)?, variable.size())));
        found.ok_or_else(|| Error::NotFound(name.into()))
    }

    /// The kernel of this name, decoded at the first call. An instruction that the simulator lacks is an error here.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let missing = || Error::NotFound(name.into());
        let decode = || {
            let entry = self.syntax.entry(name).ok_or_else(missing)?;
            Ok(Kernel { program: Arc::new(decode::kernel(self, entry)?) })
        };
        self.kernels.get(name).ok_or_else(missing)?.get_or_init(decode).clone()
    }
}

impl Kernel {
    /// Its launch directives.
    pub fn directives(&self) -> Directives {
        self.program.directives
    }

    /// The offset and size of each parameter.
    pub fn parameters(&self) -> &[(usize, usize)] {
        &self.program.parameters
    }

    /// The most threads that a block may have.
    pub fn max_threads(&self) -> u32 {
        let Directives { maxntid, reqntid, .. } = self.directives();
        maxntid.or(reqntid).map_or(u64::MAX, volume).min(limits::THREADS_PER_BLOCK.into()) as u32
    }

    /// The shared memory that it and the functions it calls declare.
    pub fn static_shared_bytes(&self) -> u32 {
        self.program.static_shared_bytes
    }

    /// The local memory of its own frame.
    pub fn local_bytes(&self) -> u32 {
        self.program.functions[0].local_bytes
    }

    /// How many blocks of this size are resident on one multiprocessor.
    pub fn blocks_per_multiprocessor(&self, threads: u32, dynamic_shared_bytes: u32) -> u32 {
        let by_threads = limits::THREADS_PER_MULTIPROCESSOR / 32 / threads.div_ceil(32).max(1);
        let by_shared = limits::SHARED_BYTES / self.static_shared_bytes().saturating_add(dynamic_shared_bytes).max(1);
        by_threads.min(by_shared).min(limits::BLOCKS_PER_MULTIPROCESSOR)
    }
}
