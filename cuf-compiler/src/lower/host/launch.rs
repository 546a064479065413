//! Chevron launches.

use cuf_abi::host::Service;
use cuf_abi::rules::{Limits, Rules};

use crate::arena::Id;
use crate::ir::{self, Value};
use crate::lower::data::Datum;
use crate::lower::{Lowerer, Outcome, qualified_name};
use crate::sema::program::{Body, Chevrons, Expr, LaunchAttributes, Procedure, Type};
use crate::source::Diagnostic;

/// The numbers between the chevrons, as `I64`s.
pub struct Configuration {
    /// `None` is `*`.
    pub grid: Option<[Value; 3]>,
    pub block: [Value; 3],
    pub shared_bytes: Value,
    pub stream: Value,
}

fn rules<'r>(name: &'r str, launch: &LaunchAttributes) -> Rules<'r> {
    Rules {
        max_threads: launch.max_threads,
        cluster: launch.cluster,
        required_block: launch.required_block,
        ..Rules::new(name)
    }
}

impl<'a> Lowerer<'a> {
    /// A grid or block. Dimensions that are `*` or not given are `None`.
    pub(super) fn dimensions(&mut self, list: &'a [Option<Expr>]) -> Outcome<[Option<Value>; 3]> {
        let mut dimensions = [None; 3];
        for (axis, expr) in list.iter().enumerate().take(3) {
            match expr.as_ref().map(|expr| self.scalar(expr)).transpose()? {
                Some(Datum::Record(place)) => {
                    dimensions = [0, 4, 8]
                        .map(|offset| Some(self.load_word(&place.part(Type::Integer(4), offset), ir::Type::I32)));
                }
                Some(datum) => dimensions[axis] = Some(self.as_number(&datum)?),
                None => {}
            }
        }
        Ok(dimensions.map(|dimension| dimension.map(|value| self.b.widen(value))))
    }

    pub(super) fn number_or_zero(&mut self, expr: &'a Option<Expr>) -> Outcome<Value> {
        let Some(expr) = expr else { return Ok(self.wide(0)) };
        let value = self.number(expr)?;
        Ok(self.b.widen(value))
    }

    pub fn launch(&mut self, id: Id<Procedure>, chevrons: &'a Chevrons, actuals: &'a [Option<Expr>]) -> Outcome<()> {
        let (procedure, span, one) = (&self.program.procedures[id], self.b.span, self.wide(1));
        let filled = |dimensions: [Option<Value>; 3]| dimensions.map(|dimension| dimension.unwrap_or(one));
        let grid = self.dimensions(&chevrons.grid)?;
        let configuration = Configuration {
            grid: grid[0].map(|_| filled(grid)),
            block: filled(self.dimensions(&chevrons.block)?),
            shared_bytes: self.number_or_zero(&chevrons.shared_bytes)?,
            stream: self.number_or_zero(&chevrons.stream)?,
        };
        self.b.span = span;
        let name = qualified_name(procedure);
        let (number, kernel) = match procedure.body {
            Body::Foreign => {
                self.make_unsafe("launches a kernel that cuf did not compile");
                (-1 - self.foreign_number(id)? as i64, None)
            }
            _ => self.kernel(id).map(|number| (number as i64, Some(number)))?,
        };
        let kernel = kernel.map(|number| &self.library.kernels[number]);
        let (static_shared_bytes, dynamic) =
            kernel.map_or((0, None), |it| (it.static_shared_bytes, it.dynamic_shared.clone()));
        let rules =
            Rules { static_shared_bytes, dynamic_shared: dynamic.as_deref(), ..rules(&name, &procedure.launch) };
        self.check_constants(&rules, &configuration)?;

        let pairs = procedure.dummies.iter().zip(actuals);
        let arguments =
            pairs.map(|(dummy, actual)| self.argument(id, *dummy, actual.as_ref())).collect::<Outcome<Vec<_>>>()?;
        self.b.span = span;
        let passed = self.pass_all(id, &arguments)?;
        self.start(number, &passed.descriptors, &configuration)?;
        self.finish_passing(passed)?;
        arguments.into_iter().filter_map(|argument| argument.copy_back).try_for_each(|copy| self.copy_back(copy))
    }

    /// Holds the numbers that are constants to the rules that every launch meets again when it runs.
    pub(super) fn check_constants(&mut self, rules: &Rules, configuration: &Configuration) -> Outcome<()> {
        let known = |values: [Value; 3]| {
            let [x, y, z] = values.map(|value| self.b.as_integer(value).map(i128::from));
            Some([x?, y?, z?])
        };
        let limits = &Limits::ANY_GPU;
        #[allow(clippy::result_large_err, reason = "the rules are `const fn`s, which cannot box their messages")]
        let checks = [
            known(configuration.block).map(|block| rules.check_block(block, limits)),
            configuration.grid.and_then(known).map(|grid| rules.check_grid(grid)),
            self.b.as_integer(configuration.shared_bytes).map(|bytes| rules.check_shared(bytes.into(), limits)),
        ];
        let Some(broken) = checks.into_iter().find_map(|checked| checked?.err()) else { return Ok(()) };
        // This is a mistake in the code, unlike most reasons to leave a procedure out, so the build shows it.
        let warning = Diagnostic::warning(self.b.span, broken.to_string())
            .note("this launch cannot run, so the procedures that need it are left out");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
        Err(self.error(broken.to_string()))
    }

    /// Launches a kernel by its number, which is negative for a foreign one.
    pub(super) fn start(&mut self, number: i64, descriptors: &[Value], configuration: &Configuration) -> Outcome<()> {
        let Configuration { grid, block, shared_bytes, stream } = *configuration;
        let reason =
            usize::try_from(number).ok().and_then(|number| self.library.kernels[number].unsafe_because.clone());
        self.frame.unsafe_because = self.frame.unsafe_because.take().or(reason);
        let (fills, one) = (self.wide(grid.is_none().into()), self.wide(1));
        let head = [self.wide(number), self.word_list(descriptors)?];
        let operands = [&head[..], &grid.unwrap_or([one; 3]), &block, &[shared_bytes, stream, fills]].concat();
        self.service(Service::Launch, "", &operands).map(drop)
    }
}
