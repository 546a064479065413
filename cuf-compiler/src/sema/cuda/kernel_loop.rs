//! `!$cuf kernel do`: the mapped loops, the chevrons and the `reduce` clauses.

use crate::arena::Id;
use crate::sema::analyser::{Analyser, Result, Side, counted};
use crate::sema::names::{ScopeId, ScopeKind};
use crate::sema::program::*;
use crate::sema::tree;
use crate::source::Span;
use crate::syntax::ast::{self, LoopControl, StmtKind};

/// Each operator of `reduce`, with the types that it takes.
const OPERATORS: [(&str, Reduction, &[&str]); 11] = [
    ("+", Reduction::Add, &["integer", "real", "complex"]),
    ("*", Reduction::Multiply, &["integer", "real", "complex"]),
    ("max", Reduction::Max, &["integer", "real"]),
    ("min", Reduction::Min, &["integer", "real"]),
    ("iand", Reduction::And, &["integer"]),
    ("ior", Reduction::Or, &["integer"]),
    ("ieor", Reduction::Xor, &["integer"]),
    (".and.", Reduction::And, &["logical"]),
    (".or.", Reduction::Or, &["logical"]),
    (".eqv.", Reduction::Equivalent, &["logical"]),
    (".neqv.", Reduction::Xor, &["logical"]),
];

/// The loops that threads share out, and what is inside the innermost.
struct Nest<'a> {
    counters: Vec<Counter>,
    /// The assignments to scalars between the loops, such as `ip = i + 1`. Each iteration repeats them.
    between: Vec<&'a ast::Stmt>,
    name: Option<&'a str>,
    header: Option<&'a ast::Concurrent>,
    body: &'a [ast::Stmt],
}

impl<'a> Analyser<'a> {
    pub fn kernel_loop(&mut self, directive: &'a ast::KernelLoop, span: Span) -> Result<StatementKind> {
        if self.place.side == Side::Device {
            return Err(error!(span, "`!$cuf kernel do` cannot be inside device code")
                .help("remove it: each thread runs this loop in order"));
        }
        let depth = directive.depth.as_ref().map_or(Ok(1), |it| self.constant_integer(it, "the number of loops"))?;
        if depth < 1 {
            bail!(span, "the number of loops must be at least 1, but is {depth}");
        }
        let (grid, block) = (self.loop_shape(&directive.grid, "grid")?, self.loop_shape(&directive.block, "block")?);
        let chevrons = Chevrons { grid, block, ..Chevrons::default() };
        let chevrons = self.with_options(chevrons, directive.bytes.as_ref(), directive.stream.as_ref())?;

        let scope = self.open_scope(ScopeKind::Construct, self.place.scope);
        (self.scopes[scope].side, self.scopes[scope].in_kernel_loop) = (Side::Device, true);
        let Nest { counters, between, name, header, body } =
            self.mapped_loops(&directive.nest, depth as usize, scope)?;
        let mut reductions = Vec::new();
        for clause in directive.reductions.iter().chain(header.iter().flat_map(|header| &header.reductions)) {
            self.reduction_clause(clause, &mut reductions)?;
        }
        let errors = self.diagnostics.iter().filter(|it| it.is_error()).count();
        let repeat = |this: &mut Self| between.iter().flat_map(|&it| this.block(std::slice::from_ref(it))).collect();
        let repeated: Vec<_> = self.within(scope, repeat);
        self.check_rectangular(&counters, &repeated)?;
        let (label, body) = self.within(scope, |this| this.iteration(name, header, &counters, body, span))?;
        self.check_repeatable(&repeated, &body)?;
        let body = repeated.into_iter().chain(body).collect();
        let mut nest =
            KernelLoop { counters, chevrons, label, body, reductions, private: Vec::new(), captured: Vec::new() };
        // With a statement missing, a scalar could look carried when it is not.
        if errors == self.diagnostics.iter().filter(|it| it.is_error()).count() {
            self.classify_scalars(&mut nest)?;
        }
        Ok(StatementKind::KernelLoop(Box::new(nest)))
    }

    fn loop_shape(&mut self, sizes: &'a [Option<ast::Expr>], what: &str) -> Result<Vec<Option<Expr>>> {
        match sizes {
            [None] => Ok(Vec::new()),
            [Some(size)] => Ok(vec![Some(self.launch_shape(size, what)?)]),
            [_, _, _, rest @ ..] if let Some(extra) = rest.iter().flatten().next() => {
                bail!(extra.span, "a {what} has at most three dimensions")
            }
            _ => {
                let size =
                    |size: &'a Option<ast::Expr>| size.as_ref().map(|it| self.scalar_integer(it, "a size")).transpose();
                sizes.iter().take(3).map(size).collect()
            }
        }
    }

    fn mapped_loops(&mut self, mut statement: &'a ast::Stmt, depth: usize, scope: ScopeId<'a>) -> Result<Nest<'a>> {
        let (mut counters, mut between) = (Vec::new(), Vec::new());
        loop {
            let name = statement.name.as_ref().map(|name| &*name.text);
            let (header, body) = match &statement.kind {
                StmtKind::Do(ast::Do { control: LoopControl::Counted(range), body }) => {
                    counters.push(self.counter(range)?);
                    (None, body)
                }
                StmtKind::Do(ast::Do { control: LoopControl::Concurrent(header), body }) => {
                    counters.extend(self.concurrent_counters(header, scope)?);
                    (Some(header), body)
                }
                _ => {
                    return Err(error!(statement.span, "a kernel loop must count its iterations")
                        .help("write it as `do i = first, last`"));
                }
            };
            if counters.len() >= depth {
                return Ok(Nest { counters, between, name, header, body });
            }
            let inside: Vec<_> =
                body.iter().filter(|it| !matches!(it.kind, StmtKind::Continue | StmtKind::Directive(_))).collect();
            let is_plain = |it: &&&ast::Stmt| match &it.kind {
                StmtKind::Assign { target, .. } => matches!(target.kind, ast::ExprKind::Name(_)),
                _ => false,
            };
            let (leading, rest) = inside.split_at(inside.iter().take_while(is_plain).count());
            between.extend(leading);
            match *rest {
                [only] if header.is_none() && matches!(only.kind, StmtKind::Do(_)) => statement = only,
                _ => {
                    let culprit = rest.iter().find(|it| !matches!(it.kind, StmtKind::Do(_))).or(rest.last());
                    let error = error!(
                        culprit.unwrap_or(&statement).span,
                        "the directive maps {}, but they are not tightly nested",
                        counted(depth, "loop")
                    );
                    return Err(error
                        .note("only assignments to scalars may stand between them, before the inner loop")
                        .help(format!(
                            "write `kernel do({})`, so that each thread runs the rest in order",
                            counters.len()
                        )));
                }
            }
        }
    }

    /// The host evaluates all bounds before any iteration runs.
    fn check_rectangular(&self, counters: &[Counter], repeated: &[Statement]) -> Result<()> {
        let sets =
            |it: &Statement, id| matches!(&it.kind, StatementKind::Assign(target, _) if tree::root(target) == Some(id));
        for (position, counter) in counters.iter().enumerate().skip(1) {
            let varies = |id| {
                counters[..position].iter().any(|outer| outer.variable == id) || repeated.iter().any(|it| sets(it, id))
            };
            let mut parts = tree::limits(counter).flat_map(tree::descendants);
            if let Some(index) = parts.find(|part| tree::whole_variable(part).is_some_and(varies)) {
                return Err(error!(
                    index.span,
                    "the bounds of a mapped loop cannot depend on `{}`, which an outer one changes",
                    self.name_of(index)
                )
                .help(format!("write `kernel do({position})`, so that each thread runs this loop in order")));
            }
        }
        Ok(())
    }

    fn reduction_clause(
        &mut self,
        clause: &'a ast::Reduction,
        found: &mut Vec<(Reduction, Id<Variable>)>,
    ) -> Result<()> {
        let ast::Name { text: op, span } = &clause.op;
        let Some(&(_, reduction, types)) = OPERATORS.iter().find(|(known, ..)| known == op) else {
            return Err(error!(*span, "`{op}` is not a reduction")
                .help(format!("use one of {}", OPERATORS.map(|(known, ..)| format!("`{known}`")).join(", "))));
        };
        for variable in &clause.variables {
            let value = self.value(variable)?;
            self.check_definable(&value)?;
            let Some(id) = tree::whole_variable(&value).filter(|_| value.rank() == 0) else {
                return Err(error!(value.span, "only a scalar variable can be reduced")
                    .help("reduce into a scalar, and assign it after the loop"));
            };
            if !types.iter().any(|class| self.spell(value.ty).starts_with(class)) {
                bail!(
                    value.span,
                    "`{op}` reduces {} values, but this is `{}`",
                    types.join(" or "),
                    self.spell(value.ty)
                );
            }
            if found.iter().any(|&(_, other)| other == id) {
                bail!(value.span, "`{}` is in two reductions", self.name_of(&value));
            }
            found.push((reduction, id));
        }
        Ok(())
    }
}
