//! The syntax tree.

use std::collections::BTreeMap;
use std::fmt;

/// One PTX text.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// `.version`.
    pub version: Version,
    /// The words of `.target`, such as `sm_90a` and `debug`.
    pub target: Vec<String>,
    /// `.address_size`, which is 32 when the text has none.
    pub address_size: u32,
    /// The paths that `.file` gives, by number.
    pub files: BTreeMap<u32, String>,
    /// Variables outside any function.
    pub variables: Vec<Variable>,
    /// Kernels, functions and their prototypes, in the text's order.
    pub functions: Vec<Function>,
}

impl Module {
    /// The kernels that this text defines.
    pub fn entries(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_entry && function.body.is_some())
    }

    /// The kernel of this name.
    pub fn entry(&self, name: &str) -> Option<&Function> {
        self.entries().find(|entry| entry.name == name)
    }

    /// The target's number: 90 for `sm_90` and `sm_90a`.
    pub fn sm(&self) -> Option<u32> {
        let name = self.target.iter().find_map(|word| word.strip_prefix("sm_").or(word.strip_prefix("compute_")))?;
        name.trim_end_matches(char::is_alphabetic).parse().ok()
    }
}

/// A version of the PTX instruction set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The 7 of 7.8.
    pub major: u32,
    /// The 8 of 7.8.
    pub minor: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// An `.entry` or a `.func`.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// Whether it is a kernel.
    pub is_entry: bool,
    /// The results of a `.func`.
    pub results: Vec<Variable>,
    /// Its parameters.
    pub parameters: Vec<Variable>,
    /// What stands between the parameters and the body.
    pub directives: Directives,
    /// `None` for a prototype.
    pub body: Option<Vec<Statement>>,
    /// Where it starts in the PTX text.
    pub line: u32,
}

impl Function {
    /// Where each parameter starts in a launch's parameter bytes.
    pub fn parameter_offsets(&self) -> Vec<u64> {
        let mut end = 0u64;
        let place = |parameter: &Variable| {
            let start = end.next_multiple_of(parameter.alignment());
            end = start + parameter.size();
            start
        };
        self.parameters.iter().map(place).collect()
    }

    /// The length of a launch's parameter bytes, with no padding after the last.
    pub fn parameter_bytes(&self) -> u64 {
        self.parameter_offsets().last().zip(self.parameters.last()).map_or(0, |(start, last)| start + last.size())
    }
}

/// A kernel's launch directives, each under its PTX name. Dimensions that the text omits are 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    /// A block has at most the product of these many threads.
    pub maxntid: Option<[u32; 3]>,
    /// The block's exact shape.
    pub reqntid: Option<[u32; 3]>,
    /// The blocks that should fit on one multiprocessor.
    pub minnctapersm: Option<u32>,
    /// The most registers that a thread may use.
    pub maxnreg: Option<u32>,
    /// The cluster's exact shape.
    pub reqnctapercluster: Option<[u32; 3]>,
    /// The most blocks in a cluster.
    pub maxclusterrank: Option<u32>,
    /// Whether the kernel must be launched in clusters.
    pub explicitcluster: bool,
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Space {
    Reg,
    Param,
    Local,
    Shared,
    Global,
    Const,
}

impl Space {
    /// The space of this name, given without its dot.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Reg,
            "param" | "param::entry" | "param::func" => Self::Param,
            "local" => Self::Local,
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "global" => Self::Global,
            "const" => Self::Const,
            _ => return None,
        })
    }
}

macro_rules! types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// A fundamental type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Type { $($variant,)* }

        impl Type {
            /// The type of this name, given without its dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// Its name, without the dot.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Its size in bytes.
            #[inline]
            pub fn size(self) -> u32 {
                match self { $(Self::$variant => $size,)* }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B8 "b8" 1, B16 "b16" 2, B32 "b32" 4, B64 "b64" 8, B128 "b128" 16,
    U8 "u8" 1, U16 "u16" 2, U32 "u32" 4, U64 "u64" 8,
    S8 "s8" 1, S16 "s16" 2, S32 "s32" 4, S64 "s64" 8,
    F16 "f16" 2, F16x2 "f16x2" 4, Bf16 "bf16" 2, Bf16x2 "bf16x2" 4, F32 "f32" 4, F64 "f64" 8,
    TexRef "texref" 8, SamplerRef "samplerref" 8, SurfRef "surfref" 8,
}

impl Type {
    /// Whether it is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// Whether it holds floating-point numbers.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2 | Self::Bf16 | Self::Bf16x2 | Self::F32 | Self::F64)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

/// A variable, a parameter, or a numbered family of registers.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its symbol, or the family's prefix.
    pub name: String,
    /// Where it lives.
    pub space: Space,
    /// The type of one element.
    pub ty: Type,
    /// The elements of an array or vector: 1 for a scalar, and 0 for `name[]` with no initialiser.
    pub elements: u64,
    /// Whether it was declared with brackets.
    pub is_array: bool,
    /// Whether it is a parameter marked `.ptr`.
    pub is_pointer: bool,
    /// Whether it is `.extern`, as dynamic shared memory is.
    pub is_extern: bool,
    /// `.align`, or a vector's size.
    pub align: Option<u32>,
    /// The 8 of `%r<8>`.
    pub family: Option<u32>,
    /// The leading elements' values, with nested braces flattened.
    pub initialiser: Vec<Operand>,
    /// Where it is declared in the PTX text.
    pub line: u32,
}

impl Variable {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.elements.saturating_mul(self.ty.size().into())
    }

    /// Its alignment in bytes.
    pub fn alignment(&self) -> u64 {
        self.align.unwrap_or(self.ty.size()).into()
    }
}

/// One item of a body. Nested scopes are flat, between [`Statement::Open`] and [`Statement::Close`].
#[derive(Clone, Debug)]
pub enum Statement {
    /// `{`
    Open,
    /// `}`
    Close,
    /// `name:`
    Label(String),
    /// A declaration.
    Variable(Variable),
    /// `.loc`: where the instructions that follow came from.
    Loc {
        /// The place in the source.
        at: Position,
        /// The call that this place was inlined into.
        inlined_at: Option<Position>,
    },
    /// `name: .branchtargets labels`
    BranchTargets {
        /// What `brx.idx` calls the list.
        name: String,
        /// The list.
        labels: Vec<String>,
    },
    /// An instruction.
    Instruction(Instruction),
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// A key of [`Module::files`].
    pub file: u32,
    /// From 1, or 0 for code that belongs to no line.
    pub line: u32,
    /// From 1, or 0 when unknown.
    pub column: u32,
}

/// An instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The predicate after `@`: an [`Operand::Name`] or an [`Operand::Not`].
    pub guard: Option<Operand>,
    /// The opcode with its modifiers, such as `ld.global.f32`.
    pub opcode: String,
    /// Its operands.
    pub operands: Vec<Operand>,
    /// Where it stands in the PTX text.
    pub line: u32,
}

/// An operand, or a value in an initialiser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A register, variable, label or function, or the sink `_`.
    Name(String),
    /// `!p`
    Not(String),
    /// `d|p`
    Pair(String, String),
    /// `name+8`
    Offset(String, i64),
    /// `generic(name)+8`
    Generic(String, i64),
    /// `0xFF00(address)` in an initialiser: the byte of the address that the mask selects.
    Byte(u64, Box<Operand>),
    /// An integer, wrapped to 64 bits.
    Int(i64),
    /// The bits of a `0f` literal.
    F32(u32),
    /// The bits of a `0d` or decimal literal.
    F64(u64),
    /// `[a]`, or a texture's `[a, b]`.
    Address(Vec<Operand>),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)` in a call.
    List(Vec<Operand>),
}
