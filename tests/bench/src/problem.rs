//! One launch of one kernel: its shape, its data, and what it has to produce.

use std::rc::Rc;

use crate::Result;

/// The elements of each output that are held against the reference, besides any that were left unwritten.
const SAMPLES: usize = 1024;

/// Numbers on the host.
#[derive(Clone)]
pub enum Data {
    I32(Rc<Vec<i32>>),
    F32(Rc<Vec<f32>>),
    F64(Rc<Vec<f64>>),
}

/// Evaluates an expression for whichever variant of an enum like [`Data`] is there.
macro_rules! any_type {
    ($kind:ident, $data:expr, $name:ident => $body:expr) => {
        match $data {
            $kind::I32($name) => $body,
            $kind::F32($name) => $body,
            $kind::F64($name) => $body,
        }
    };
}
pub(crate) use any_type;

macro_rules! data_from {
    ($($variant:ident $ty:ty),*) => {$(
        impl From<Vec<$ty>> for Data {
            fn from(values: Vec<$ty>) -> Self {
                Self::$variant(Rc::new(values))
            }
        }
    )*};
}
data_from!(I32 i32, F32 f32, F64 f64);

impl Data {
    pub fn len(&self) -> usize {
        any_type!(Self, self, values => values.len())
    }

    pub fn get(&self, index: usize) -> f64 {
        match self {
            Self::I32(values) => values[index].into(),
            Self::F32(values) => values[index].into(),
            Self::F64(values) => values[index],
        }
    }

    pub fn bytes(&self) -> &[u8] {
        let (start, size) = any_type!(Self, self, values => (values.as_ptr().cast(), size_of_val(&values[..])));
        // SAFETY: these are the vector's own bytes, and numbers have no padding.
        unsafe { std::slice::from_raw_parts(start, size) }
    }

    /// The elements to write to, which no clone shares.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let size = self.bytes().len();
        let start = any_type!(Self, self, values => Rc::make_mut(values).as_mut_ptr().cast());
        // SAFETY: these are the vector's own bytes, and any bytes make a number.
        unsafe { std::slice::from_raw_parts_mut(start, size) }
    }
}

/// The right contents of an output, in double precision.
pub enum Expected {
    /// By element. NaN stands for one that the kernel leaves alone.
    Each(Box<dyn Fn(usize) -> f64>),
    Sum(f64),
}

pub enum Argument {
    /// One element, passed by value.
    Value(Data),
    Input(Data),
    /// With its contents before the launch.
    Output(Data, Expected),
}

impl Argument {
    pub fn data(&self) -> &Data {
        let (Self::Value(data) | Self::Input(data) | Self::Output(data, _)) = self;
        data
    }
}

pub struct Problem {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub arguments: Vec<Argument>,
    /// The error allowed, relative to one more than the right value's magnitude.
    pub tolerance: f64,
}

impl Problem {
    /// The positions and first contents of the outputs.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, &Data)> {
        let arguments = self.arguments.iter().enumerate();
        arguments.filter(|(_, argument)| matches!(argument, Argument::Output(..))).map(|(n, output)| (n, output.data()))
    }

    /// Holds what one launch left in an output against the reference.
    pub fn check(&self, position: usize, found: &Data) -> Result<()> {
        let compare = |what: &dyn Fn() -> String, found: f64, right: f64| {
            let is_close = (found - right).abs() <= self.tolerance * (1.0 + right.abs());
            if is_close || (found.is_nan() && right.is_nan()) {
                return Ok(());
            }
            Err(format!("{} of argument {} is {found}, and should be {right}", what(), position + 1).into())
        };
        let len = found.len();
        match &self.arguments[position] {
            Argument::Output(_, Expected::Each(right)) => {
                let mut random = Random::default();
                let samples: Vec<usize> = match len {
                    ..=32768 => (0..len).collect(),
                    _ => (0..SAMPLES).map(|_| random.below(len)).chain([0, len - 1]).collect(),
                };
                let unwritten = (0..len).filter(|&index| found.get(index).is_nan());
                let check = |index| compare(&|| format!("element {index}"), found.get(index), right(index));
                samples.into_iter().chain(unwritten).try_for_each(check)
            }
            Argument::Output(_, Expected::Sum(right)) => {
                compare(&|| "the sum".to_owned(), (0..len).map(|index| found.get(index)).sum(), *right)
            }
            Argument::Value(_) | Argument::Input(_) => Ok(()),
        }
    }
}

/// SplitMix64, so that every run has the same data.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.unit() * limit as f64) as usize
    }

    pub fn doubles(&mut self, len: usize) -> Data {
        (0..len).map(|_| self.unit()).collect::<Vec<_>>().into()
    }

    pub fn singles(&mut self, len: usize, low: f64, high: f64) -> Data {
        (0..len).map(|_| (low + (high - low) * self.unit()) as f32).collect::<Vec<_>>().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_element_fails_the_check() {
        let len = 100_000;
        let output = Argument::Output(vec![f32::NAN; len].into(), Expected::Each(Box::new(|index| index as f64)));
        let problem = Problem { grid: [1; 3], block: [1; 3], arguments: vec![output], tolerance: 1e-6 };
        let with = |index: usize, value: f32| {
            let mut values: Vec<f32> = (0..len).map(|index| index as f32).collect();
            values[index] = value;
            problem.check(0, &values.into()).map_err(|error| error.to_string())
        };
        assert_eq!(with(7, 7.0), Ok(()));
        assert_eq!(with(0, 0.5).unwrap_err(), "element 0 of argument 1 is 0.5, and should be 0");
        assert_eq!(with(7, f32::NAN).unwrap_err(), "element 7 of argument 1 is NaN, and should be 7");
    }
}
