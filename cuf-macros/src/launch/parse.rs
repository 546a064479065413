//! Reads `path<<<grid, block, bytes, stream>>>(arguments)`.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Path, Result, Token};

use crate::{all_errors, dummy_name};

const FORM: &str = "write `kernel<<<grid, block>>>(arguments)`";

pub struct Launch {
    pub kernel: Path,
    /// `None` is `*`.
    pub grid: Option<Expr>,
    pub block: Expr,
    pub shared_bytes: Option<Expr>,
    pub stream: Option<Expr>,
    /// The chevrons and what they hold.
    pub chevrons: TokenStream,
    pub arguments: Vec<Argument>,
    pub parentheses: Span,
}

pub struct Argument {
    pub name: Option<Ident>,
    pub value: Expr,
}

enum Slot {
    Star(Token![*]),
    Value(Box<Expr>),
}

/// An expression cannot be parsed up to `>>>` from the left, so the chevrons are found first.
pub fn launch(input: TokenStream) -> Result<Launch> {
    let mut tokens: Vec<_> = input.into_iter().collect();
    if tokens.last().is_some_and(|last| is_mark(last, ',')) {
        tokens.pop();
    }
    let run_of = |mark| move |three: &[TokenTree]| three.iter().all(|token| is_mark(token, mark));
    let stream = |tokens: &[TokenTree]| tokens.iter().cloned().collect::<TokenStream>();
    let error = |at: &[TokenTree], message: String| Error::new_spanned(stream(at), message);

    let Some(open) = tokens.windows(3).position(run_of('<')) else {
        return Err(match tokens.iter().position(|token| is_mark(token, '<')) {
            Some(at) => {
                let count = tokens[at..].iter().take_while(|token| is_mark(token, '<')).count();
                error(&tokens[at..at + count], format!("chevrons open with `<<<`; {FORM}"))
            }
            None => error(&tokens, format!("a launch needs chevrons; {FORM}")),
        });
    };
    let Some(close) = tokens.windows(3).rposition(run_of('>')).filter(|&close| close > open) else {
        return Err(error(&tokens[open..open + 3], format!("these chevrons are not closed by `>>>`; {FORM}")));
    };
    let chevrons = &tokens[open..close + 3];

    let kernel = match &tokens[..open] {
        [] => return Err(error(chevrons, format!("the kernel's name is missing; {FORM}"))),
        [TokenTree::Ident(call), TokenTree::Ident(_), ..] if call == "call" => {
            return Err(Error::new(call.span(), format!("a launch from Rust has no `call`; {FORM}")));
        }
        path => syn::parse2(stream(path)).map_err(|_| error(path, format!("this is not a kernel's path; {FORM}")))?,
    };
    let list = match &tokens[close + 3..] {
        [TokenTree::Group(list)] if list.delimiter() == Delimiter::Parenthesis => list,
        [] => {
            return Err(error(chevrons, "the arguments are missing; write `()` after `>>>` if there are none".into()));
        }
        [TokenTree::Group(list), rest @ ..] if list.delimiter() == Delimiter::Parenthesis => {
            return Err(error(rest, "a launch ends with its arguments; move this outside the macro".into()));
        }
        rest => return Err(error(rest, format!("the arguments belong in parentheses; {FORM}"))),
    };

    let mut slots =
        Punctuated::<Slot, Token![,]>::parse_terminated.parse2(stream(&tokens[open + 3..close]))?.into_iter();
    if !(2..=4).contains(&slots.len()) {
        let message = "chevrons hold a grid, a block, and optionally shared bytes and a stream";
        return Err(error(chevrons, format!("{message}: 2 to 4 slots, not {}", slots.len())));
    }
    let grid = slots.next().and_then(|slot| slot.value("the grid").ok());
    let mut next = |role| slots.next().map(|slot| slot.value(role)).transpose();
    let block = next("the block")?.expect("there are two slots or more");
    let (shared_bytes, target) = (next("the shared bytes")?, next("the stream")?);
    if let Some(Expr::Lit(number)) = &target {
        let message = "the fourth slot takes `&Stream` or `&Device`; leave it out for the default stream";
        return Err(Error::new_spanned(number, message));
    }
    Ok(Launch {
        kernel,
        grid,
        block,
        shared_bytes,
        stream: target,
        chevrons: stream(chevrons),
        arguments: arguments(list)?,
        parentheses: list.span(),
    })
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn arguments(list: &Group) -> Result<Vec<Argument>> {
    let arguments = Vec::from_iter(Punctuated::<Argument, Token![,]>::parse_terminated.parse2(list.stream())?);
    if let Some(odd) = arguments.iter().find(|argument| argument.name.is_some() != arguments[0].name.is_some()) {
        let message = "arguments are all by position or all by name, but this one differs from the first";
        let Argument { name, value } = odd;
        return Err(Error::new_spanned(quote::quote!(#name #value), message));
    }
    let names: Vec<_> = arguments.iter().filter_map(|argument| argument.name.as_ref()).collect();
    let repeated = names.iter().enumerate().filter(|&(at, name)| names[..at].contains(name));
    all_errors(repeated.map(|(_, name)| Error::new(name.span(), format!("`{name}` is given twice; remove one"))))?;
    Ok(arguments)
}

impl Slot {
    fn value(self, role: &str) -> Result<Expr> {
        match self {
            Self::Value(value) => Ok(*value),
            Self::Star(star) => Err(Error::new_spanned(star, format!("only the grid may be `*`; give {role} itself"))),
        }
    }
}

impl Parse for Slot {
    fn parse(input: ParseStream) -> Result<Self> {
        let ahead = input.fork();
        if ahead.parse::<Token![*]>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,])) {
            return input.parse().map(Self::Star);
        }
        if let Some(name) = keyword(input)? {
            let message = "slots have no names; write `<<<grid, block, shared_bytes, stream>>>`, with 0 for no bytes";
            return Err(Error::new(name.span(), message));
        }
        match input.parse()? {
            Expr::Tuple(tuple) if !(2..=3).contains(&tuple.elems.len()) => {
                let message = format!("a grid or block has 2 or 3 dimensions as a tuple, not {}", tuple.elems.len());
                Err(Error::new_spanned(tuple, message))
            }
            value => Ok(Self::Value(Box::new(value))),
        }
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        Ok(Self { name: keyword(input)?.as_ref().map(dummy_name), value: input.parse()? })
    }
}

/// Takes `name =`, if that comes next. The name may be a Rust keyword, as `in` is.
fn keyword(input: ParseStream) -> Result<Option<Ident>> {
    let is_comparison = |(mark, rest): &(proc_macro2::Punct, syn::buffer::Cursor)| {
        mark.spacing() == Spacing::Joint && rest.punct().is_some_and(|(next, _)| next.as_char() == '=')
    };
    match input.cursor().ident().and_then(|(_, rest)| rest.punct()) {
        Some(found) if found.0.as_char() == '=' && !is_comparison(&found) => {
            let name = Ident::parse_any(input)?;
            input.parse::<Token![=]>()?;
            Ok(Some(name))
        }
        _ => Ok(None),
    }
}
