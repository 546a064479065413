//! What an expression's form alone tells about it.

use proc_macro2::{Group, Literal, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Path, UnOp};

/// Looks through the invisible group around an expression that another macro passed on.
pub fn ungrouped(expression: &Expr) -> &Expr {
    match expression {
        Expr::Group(group) => ungrouped(&group.expr),
        other => other,
    }
}

/// Whether a `const` item can evaluate this slot. Parentheses around a lone name say that it cannot.
pub fn is_constant(slot: &Expr) -> bool {
    match ungrouped(slot) {
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_constant),
        Expr::Call(call) => {
            let is_dim3 = |path: &Path| path.segments.iter().rev().map(|part| &part.ident).take(2).eq(["new", "Dim3"]);
            matches!(&*call.func, Expr::Path(function) if is_dim3(&function.path)) && call.args.iter().all(is_constant)
        }
        other => is_arithmetic(other, &|name| is_constant_name(name)),
    }
}

/// The slot, with 64-bit literals where nothing else gives them a type, so that a large number is seen as it is.
pub fn widened(slot: &Expr) -> TokenStream {
    match ungrouped(slot) {
        Expr::Tuple(tuple) => {
            let parts = tuple.elems.iter().map(widened);
            quote::quote_spanned!(tuple.paren_token.span.join()=> (#(#parts),*))
        }
        // These parentheses have done their work, and rustc would call them idle.
        Expr::Paren(inner) if !is_constant(slot) => inner.expr.to_token_stream(),
        slot if is_arithmetic(slot, &|_| false) => suffixed(slot.to_token_stream()).unwrap_or(slot.to_token_stream()),
        _ => slot.to_token_stream(),
    }
}

fn suffixed(tokens: TokenStream) -> Option<TokenStream> {
    let suffix = |token| match token {
        TokenTree::Literal(literal) => {
            let mut wide = Literal::i64_suffixed(literal.to_string().replace('_', "").parse().ok()?);
            wide.set_span(literal.span());
            Some(TokenTree::from(wide))
        }
        TokenTree::Group(group) => {
            let mut wide = Group::new(group.delimiter(), suffixed(group.stream())?);
            wide.set_span(group.span());
            Some(wide.into())
        }
        TokenTree::Ident(_) => None,
        TokenTree::Punct(_) => Some(token),
    };
    tokens.into_iter().map(suffix).collect()
}

fn is_arithmetic(expression: &Expr, allows: &dyn Fn(&Path) -> bool) -> bool {
    let holds = |part: &Expr| is_arithmetic(part, allows);
    match ungrouped(expression) {
        Expr::Lit(literal) => matches!(literal.lit, syn::Lit::Int(_)),
        Expr::Path(name) => name.qself.is_none() && allows(&name.path),
        Expr::Paren(inner) => !matches!(ungrouped(&inner.expr), Expr::Path(_)) && holds(&inner.expr),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && holds(&unary.expr),
        Expr::Binary(binary) => holds(&binary.left) && holds(&binary.right),
        Expr::Cast(cast) => holds(&cast.expr),
        Expr::MethodCall(call) => {
            let is_const_fn = ["div_ceil", "next_multiple_of", "pow"].iter().any(|name| call.method == name);
            is_const_fn && holds(&call.receiver) && call.args.iter().all(holds)
        }
        _ => false,
    }
}

/// `TILE` or `blas::TILE`, but not `T::TILE` or `Self::TILE`, which may depend on generics.
fn is_constant_name(path: &Path) -> bool {
    let mut names = path.segments.iter().rev().map(|part| part.ident.to_string());
    let is_upper = |name: String| name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    names.next().is_some_and(is_upper) && names.all(|module| !module.starts_with(char::is_uppercase))
}

/// How an argument is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Shared,
    Mutable,
    /// A literal, a cast or arithmetic, which is never device memory.
    Plain,
    /// `Some(..)` or `None`.
    Optional,
    /// A variable or field, which may hold a reference that has to be lent on, not moved.
    Place,
    Other,
}

pub fn spelling(argument: &Expr) -> Spelling {
    match ungrouped(argument) {
        Expr::Reference(reference) if reference.mutability.is_some() => Spelling::Mutable,
        Expr::Reference(_) => Spelling::Shared,
        Expr::Lit(_) | Expr::Cast(_) | Expr::Binary(_) => Spelling::Plain,
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => Spelling::Plain,
        Expr::Paren(inner) => spelling(&inner.expr),
        Expr::Path(name) if name.path.is_ident("None") => Spelling::Optional,
        Expr::Call(call) if matches!(&*call.func, Expr::Path(name) if name.path.is_ident("Some")) => Spelling::Optional,
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) => Spelling::Place,
        _ => Spelling::Other,
    }
}

/// Whether to evaluate this before the references are taken, so that `k(&mut y, y.len() as i32)` borrows.
pub fn goes_first(argument: &Expr) -> bool {
    match ungrouped(argument) {
        // These would lose the coercion that the dummy's type gives to each branch.
        Expr::Lit(_) | Expr::If(_) | Expr::Match(_) | Expr::Block(_) => false,
        Expr::Call(call) if spelling(argument) == Spelling::Optional => {
            call.args.iter().all(|inner| spelling(inner) == Spelling::Plain)
        }
        other => matches!(spelling(other), Spelling::Plain | Spelling::Other),
    }
}
