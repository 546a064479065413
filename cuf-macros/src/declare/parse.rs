//! Reads declarations, and refuses the attributes that Fortran refuses.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, GenericArgument, LitStr, Path, PathArguments, Result, Token, Type, Visibility};

use crate::dummy_name;

/// The attributes that only a kernel has, in the order of a stub's facts, with the counts of their operands.
const LAUNCH_ATTRIBUTES: [(&str, usize, usize); 6] = [
    ("launch_bounds", 1, 3),
    ("cluster_dims", 3, 3),
    ("reqd_work_group_size", 3, 3),
    ("work_group_size_hint", 3, 3),
    ("vec_type_hint", 1, 1),
    ("intel_reqd_sub_group_size", 1, 1),
];

pub struct Declaration {
    /// Documentation, `cfg` and the like.
    pub rust_attributes: Vec<Attribute>,
    pub from: Option<Path>,
    pub ptx: Option<LitStr>,
    pub c_name: Option<LitStr>,
    /// What `attributes(..)` holds, in the order "host, device".
    pub role: String,
    pub launch: Vec<LaunchAttribute>,
    pub visibility: Visibility,
    pub is_unsafe: bool,
    pub name: Ident,
    pub dummies: Vec<Dummy>,
    pub parentheses: Span,
    pub result: Option<Type>,
}

pub struct LaunchAttribute {
    pub name: &'static str,
    pub operands: Vec<Expr>,
    pub written: TokenStream,
}

pub struct Dummy {
    pub name: Ident,
    /// That of the value or the elements.
    pub ty: Type,
    pub form: Form,
    pub is_written: bool,
    pub is_optional: bool,
    pub span: Span,
}

pub enum Form {
    Value,
    Scalar,
    Sequence,
    Shaped(TokenStream),
}

impl Declaration {
    pub fn attribute(&self, name: &str) -> Option<&LaunchAttribute> {
        self.launch.iter().find(|attribute| attribute.name == name)
    }

    pub fn is_kernel(&self) -> bool {
        self.role.ends_with("global")
    }

    fn add(&mut self, attribute: Attribute, roles: &mut Vec<Ident>) -> Result<()> {
        let name = attribute.path().get_ident().map(Ident::to_string).unwrap_or_default();
        let error = |message: String| Err(Error::new_spanned(&attribute.meta, message));
        let is_repeated = match name.as_str() {
            "from" => self.from.replace(attribute.parse_args()?).is_some(),
            "ptx" => self.ptx.replace(attribute.parse_args()?).is_some(),
            "bind" => self.c_name.replace(c_name(&attribute, &self.name)?).is_some(),
            "attributes" => {
                let words = attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?;
                if words.is_empty() {
                    return error("`attributes` needs `host`, `device`, `global` or `grid_global`".into());
                }
                roles.extend(words);
                false
            }
            "doc" | "cfg" | "allow" | "expect" | "deprecated" => {
                self.rust_attributes.push(attribute);
                return Ok(());
            }
            _ => {
                let Some(&(name, least, most)) = LAUNCH_ATTRIBUTES.iter().find(|known| known.0 == name) else {
                    let known = LAUNCH_ATTRIBUTES.map(|known| known.0).join("`, `");
                    return error(format!("unknown attribute; use `from`, `ptx`, `bind`, `attributes`, `{known}`"));
                };
                let operands = attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
                if !(least..=most).contains(&operands.len()) {
                    let wanted = if least == most { least.to_string() } else { format!("{least} to {most}") };
                    let noun = if most == 1 { "operand" } else { "operands" };
                    return error(format!("`{name}` takes {wanted} {noun}, not {}", operands.len()));
                }
                let is_repeated = self.attribute(name).is_some();
                let written = attribute.meta.to_token_stream();
                self.launch.push(LaunchAttribute { name, operands: operands.into_iter().collect(), written });
                is_repeated
            }
        };
        if is_repeated { error(format!("`{name}` is given twice; remove one")) } else { Ok(()) }
    }

    fn check(&self) -> Result<()> {
        let (name, role) = (&self.name, &self.role);
        if let Some(attribute) = self.launch.first().filter(|_| !self.is_kernel()) {
            let message = format!(
                "`{}` is only for kernels, but `{name}` is a {role} procedure; give it `#[attributes(global)]`",
                attribute.name
            );
            return Err(Error::new_spanned(&attribute.written, message));
        }
        if let Some(result) = self.result.as_ref().filter(|_| self.is_kernel()) {
            return Err(Error::new_spanned(result, "a kernel has no result; write it to a `&mut` argument"));
        }
        let caps_cluster = self.attribute("launch_bounds").is_some_and(|bounds| bounds.operands.len() == 3);
        if let Some(cluster) = self.attribute("cluster_dims").filter(|_| caps_cluster) {
            let message =
                "`cluster_dims` fixes the cluster, so `launch_bounds` cannot cap it; remove the third operand";
            return Err(Error::new_spanned(&cluster.written, message));
        }
        Ok(())
    }
}

fn role(words: &[Ident], default: &str) -> Result<String> {
    let mut found: Vec<String> = Vec::new();
    for word in words {
        let text = word.to_string().to_lowercase();
        if !["host", "device", "global", "grid_global"].contains(&text.as_str()) {
            let message =
                format!("`{word}` is not a procedure attribute; use `host`, `device`, `global` or `grid_global`");
            return Err(Error::new(word.span(), message));
        }
        let conflicts = |other: &&String| **other != text && (other.ends_with("global") || text.ends_with("global"));
        if let Some(other) = found.iter().find(conflicts) {
            let message = format!("`{other}` and `{text}` exclude each other; only `host` and `device` go together");
            return Err(Error::new(word.span(), message));
        }
        if !found.contains(&text) {
            found.push(text);
        }
    }
    Ok(if found.len() == 2 { "host, device".to_owned() } else { found.pop().unwrap_or(default.to_owned()) })
}

fn c_name(attribute: &Attribute, default: &Ident) -> Result<LitStr> {
    let parse = |input: ParseStream| {
        let wrong = || Error::new_spanned(&attribute.meta, "write `bind(c)` or `bind(c, name = \"symbol\")`");
        if !input.parse::<Ident>().is_ok_and(|language| language == "c" || language == "C") {
            return Err(wrong());
        }
        if input.is_empty() {
            return Ok(LitStr::new(&default.to_string(), default.span()));
        }
        match (input.parse::<Token![,]>(), input.parse::<Ident>(), input.parse::<Token![=]>(), input.parse()) {
            (Ok(_), Ok(key), Ok(_), Ok(name)) if key == "name" => Ok(name),
            _ => Err(wrong()),
        }
    };
    attribute.parse_args_with(parse)
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> Result<Self> {
        let attributes = Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        let is_unsafe = input.parse::<Option<Token![unsafe]>>()?.is_some();
        input.parse::<Token![fn]>()?;
        let name = input.parse()?;
        let list;
        let parentheses = syn::parenthesized!(list in input).span.join();
        let dummies = list.parse_terminated(Dummy::parse, Token![,])?.into_iter().collect();
        let result = input.parse::<Option<Token![->]>>()?.map(|_| input.parse()).transpose()?;
        if input.peek(syn::token::Brace) {
            return Err(input.error("a declaration has no body, since the code is Fortran or PTX; end it with `;`"));
        }
        input.parse::<Token![;]>()?;

        let mut declaration = Self {
            rust_attributes: Vec::new(),
            from: None,
            ptx: None,
            c_name: None,
            role: String::new(),
            launch: Vec::new(),
            visibility,
            is_unsafe,
            name,
            dummies,
            parentheses,
            result,
        };
        let mut roles = Vec::new();
        attributes.into_iter().try_for_each(|attribute| declaration.add(attribute, &mut roles))?;
        let is_foreign = declaration.c_name.is_some() || declaration.ptx.is_some();
        declaration.role = role(&roles, if is_foreign { "global" } else { "host" })?;
        declaration
            .launch
            .sort_by_key(|attribute| LAUNCH_ATTRIBUTES.iter().position(|known| known.0 == attribute.name));
        declaration.check()?;
        Ok(declaration)
    }
}

impl Parse for Dummy {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = dummy_name(&<Ident as syn::ext::IdentExt>::parse_any(input)?);
        input.parse::<Token![:]>()?;
        let whole: Type = input.parse()?;
        let span = whole.span();
        let (given, is_optional) = match generic_arguments(&whole, "Option").as_slice() {
            [GenericArgument::Type(inner)] => (inner.clone(), true),
            _ => (whole, false),
        };
        let (ty, form, is_written) = match given {
            Type::Reference(reference) => {
                let (ty, form) = match (&*reference.elem, generic_arguments(&reference.elem, "Array").as_slice()) {
                    (Type::Slice(slice), _) => ((*slice.elem).clone(), Form::Sequence),
                    (_, [GenericArgument::Type(ty)]) => (ty.clone(), Form::Shaped(1usize.into_token_stream())),
                    (_, [GenericArgument::Type(ty), rank]) => (ty.clone(), Form::Shaped(rank.into_token_stream())),
                    (scalar, _) => (scalar.clone(), Form::Scalar),
                };
                (ty, form, reference.mutability.is_some())
            }
            Type::Ptr(_) | Type::Slice(_) | Type::Array(_) => {
                return Err(Error::new_spanned(given, "declare device data as `&[T]`, or `&mut [T]` if it is written"));
            }
            value => (value, Form::Value, false),
        };
        Ok(Self { name, ty, form, is_written, is_optional, span })
    }
}

/// The arguments of `ty` if it is `name<..>`.
fn generic_arguments(ty: &Type, name: &str) -> Vec<GenericArgument> {
    let Type::Path(path) = ty else { return Vec::new() };
    match path.path.segments.last().filter(|last| last.ident == name).map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().cloned().collect(),
        _ => Vec::new(),
    }
}
