//! Runs the Fortran twins, from a shared library that gfortran makes.

use std::ffi::c_void;

use super::{OnDevice, Runner};
use crate::problem::{Data, Problem};
use crate::suite::OPENMP;
use crate::{Result, tools};

pub const FLAGS: [&str; 3] = ["-O3", "-march=native", "-fopenmp"];

/// Never unloaded, since OpenMP's threads outlive any call.
pub struct Twins(&'static libloading::Library);

impl Twins {
    pub fn compile() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("twins.f90"), OPENMP)?;
        let shared = ["-shared", "-fPIC", "-fno-semantic-interposition", "twins.f90", "-o", "twins.so"];
        tools::run(folder.path(), "gfortran", &[&FLAGS[..], &shared].concat())?;
        // SAFETY: the library's only initialisers are those of gfortran's run time.
        let library = unsafe { libloading::Library::new(folder.path().join("twins.so")) }?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    pub fn load(&self, name: &str, problem: &Problem) -> Result<Loaded> {
        let arguments = OnDevice::arguments(&cuf_rt::Device::cpu()?, problem)?;
        Ok(Loaded { library: self.0, symbol: format!("twin_{name}"), arguments })
    }
}

pub struct Loaded {
    library: &'static libloading::Library,
    symbol: String,
    arguments: Vec<OnDevice>,
}

impl Runner for Loaded {
    fn run(&mut self) -> Result<()> {
        type Address = *mut c_void;
        let addresses = self.arguments.iter_mut().map(OnDevice::address).collect::<Result<Vec<_>>>()?;
        macro_rules! call {
            ($([$($name:ident)*])*) => {
                match addresses[..] {
                    // SAFETY: each twin takes the problem's arguments by reference, and stays within them.
                    $([$($name),*] => unsafe {
                        self.library.get::<unsafe extern "C" fn($($name: Address),*)>(self.symbol.as_bytes())?($($name),*)
                    })*
                    _ => return Err(format!("no call is written for {} arguments", addresses.len()).into()),
                }
            };
        }
        call!([a b c] [a b c d] [a b c d e] [a b c d e f] [a b c d e f g] [a b c d e f g h]);
        Ok(())
    }

    fn read(&mut self, position: usize) -> Result<Data> {
        self.arguments[position].read()
    }
}
