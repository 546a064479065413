//! Type-bound procedures. They are bound statically, and refused where dynamic dispatch could choose another.

use super::call::{Candidate, Choice};
use super::{Actual, Pass, Usage};
use crate::sema::analyser::{Analyser, Result};
use crate::sema::names::ScopeId;
use crate::sema::program::{Expr, ExprKind, Type};
use crate::source::Span;
use crate::syntax::ast::{self, AttrKind, Binding};

fn binding_name(binding: &Binding) -> Option<&str> {
    match binding {
        Binding::Procedure { name, .. } | Binding::Generic { name, .. } => Some(&name.text),
        Binding::Final(_) => None,
    }
}

impl<'a> Analyser<'a> {
    pub fn has_binding(&self, ty: Type, name: &str) -> bool {
        self.bindings(ty, name).next().is_some()
    }

    /// The bindings of a name in a type and its ancestors, nearest first.
    fn bindings(&self, ty: Type, name: &str) -> impl Iterator<Item = (ScopeId<'a>, &'a Binding)> {
        self.ancestors(ty).flat_map(move |id| {
            let info = &self.type_info[id.index()];
            let own = info.definition.bindings.iter().filter(move |binding| binding_name(binding) == Some(name));
            own.map(|binding| (info.scope, binding))
        })
    }

    /// The specifics of a generic binding.
    pub fn bound_specifics(&mut self, object: &Expr, name: &str, span: Span) -> Vec<Candidate<'a>> {
        let mut names = Vec::new();
        for (_, binding) in self.bindings(object.ty, name) {
            if let Binding::Generic { specifics, .. } = binding {
                names.extend(specifics);
            }
        }
        names.into_iter().map(|name| self.bound_specific(object, &name.text, span)).collect()
    }

    fn bound_specific(&mut self, object: &Expr, name: &str, span: Span) -> Candidate<'a> {
        let binding = self.bindings(object.ty, name).next();
        let Some((scope, Binding::Procedure { name: own, target, attrs, .. })) = binding else {
            bail!(span, "`{}` has no procedure `{name}`", self.spell(object.ty));
        };
        let is_deferred = attrs.iter().any(|attr| matches!(attr.kind, AttrKind::Deferred));
        if is_deferred || self.is_polymorphic(object) && self.is_overridden(object.ty, name) {
            return Err(error!(
                span,
                "which `{name}` this calls depends on the dynamic type, and that is not supported"
            )
            .help("call the procedure by its own name, or declare the object with `type`"));
        }
        let pass = attrs.iter().find_map(|attr| match &attr.kind {
            AttrKind::NoPass => Some(Pass::Nowhere),
            AttrKind::Pass(Some(dummy)) => Some(Pass::To(&dummy.text)),
            _ => None,
        });
        Ok((self.specific(scope, target.as_ref().unwrap_or(own))?, pass.unwrap_or(Pass::First)))
    }

    /// Whether a value's dynamic type may be an extension of its declared one.
    pub fn is_polymorphic(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Variable(id) => self.traits[id.index()].is_polymorphic,
            ExprKind::Subscripts(base, _) | ExprKind::Parenthesised(base) => self.is_polymorphic(base),
            ExprKind::Component(base, position) => self
                .ancestors(base.ty)
                .next()
                .is_some_and(|id| self.type_info[id.index()].polymorphic.contains(position)),
            ExprKind::Call(id, _) => {
                self.program.procedures[*id].result.is_some_and(|result| self.traits[result.index()].is_polymorphic)
            }
            _ => false,
        }
    }

    /// Whether any extension of a type, in any module, binds this name anew.
    fn is_overridden(&mut self, ty: Type, name: &str) -> bool {
        let binds = |definition: &ast::DerivedType| definition.bindings.iter().any(|it| binding_name(it) == Some(name));
        let types = self.units.extensions.iter().filter(|(_, definition)| binds(definition));
        types.copied().collect::<Vec<_>>().into_iter().any(|(symbol, definition)| {
            let extension = self.derived_type(symbol, definition.name.span);
            extension.is_ok_and(|id| self.ancestors(Type::Derived(id)).skip(1).any(|id| Type::Derived(id) == ty))
        })
    }

    /// `object%name(args)`.
    pub fn bound_reference(
        &mut self,
        object: Expr,
        name: &ast::Name,
        args: &'a [ast::Arg],
        usage: Usage,
        span: Span,
    ) -> Result<Expr> {
        let is_generic = matches!(self.bindings(object.ty, &name.text).next(), Some((_, Binding::Generic { .. })));
        if let Some(error) = self.ancestors(object.ty).find_map(|id| self.type_info[id.index()].absent.get(&*name.text))
        {
            return Err(error.clone());
        }
        let mut actuals = vec![Actual::new(object.clone())];
        actuals.extend(self.actuals(args, false)?);
        if !is_generic {
            let (symbol, pass) = self.bound_specific(&object, &name.text, span)?;
            return self.call(symbol, actuals, pass, usage, span);
        }
        let candidates = self.bound_specifics(&object, &name.text, span);
        match self.choose_specific(candidates, &actuals, usage, span)? {
            Choice::Fits(id, places) => self.finish_call(id, actuals, places, usage, span),
            Choice::Misfits(tried) => Err(self.no_specific(&name.text, &actuals, &tried, span)),
        }
    }
}
