//! What a dummy becomes: a parameter, a field for keyword arguments, an argument of the run time, and a fact.

use cuf_compiler::library::{Dummy, Form, Procedure};
use cuf_compiler::sema::program::Type;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::Scope;
use super::names::{Case, unique};
use super::types::{RustType, number};

pub struct Parameter<'a> {
    pub dummy: &'a Dummy,
    pub name: Ident,
    ty: RustType,
    /// Under `ignore_tkr`, the generic type of the argument's elements.
    generic: Option<Ident>,
    /// The type in memory, which differs for a `bool`.
    stored: TokenStream,
}

impl Scope<'_> {
    /// The parameters, or why Rust cannot give them.
    pub fn parameters<'a>(&self, procedure: &'a Procedure) -> Result<Vec<Parameter<'a>>, String> {
        let names = unique(Case::Field, procedure.dummies.iter().map(|dummy| dummy.name.as_str()));
        let parameter = |(position, (dummy, name)): (usize, (&'a Dummy, Ident))| {
            let ty = if dummy.form == Form::Value { self.plain(dummy.ty) } else { self.stored(dummy.ty) };
            let (Some(ty), Some(stored)) = (ty, self.stored(dummy.ty)) else {
                let (file, line) = (procedure.location.path.display(), procedure.location.line);
                return Err(format!("{file}:{line}: Rust has no type for its dummy `{}`", dummy.name));
            };
            let is_numeric = !matches!(dummy.ty, Type::Derived(_) | Type::Character(_));
            let is_generic = dummy.ignores_type && is_numeric && dummy.form != Form::Value && !dummy.is_optional;
            let generic = is_generic.then(|| format_ident!("T_{position}"));
            Ok(Parameter { dummy, name, ty, generic, stored: stored.code })
        };
        procedure.dummies.iter().zip(names).enumerate().map(parameter).collect()
    }
}

impl Parameter<'_> {
    pub fn generic(&self) -> Option<TokenStream> {
        self.generic.as_ref().map(|name| quote!(#name: ::cuf_rt::Number))
    }

    /// Its type in a function's signature.
    pub fn parameter_type(&self) -> TokenStream {
        // A bare `None` could not name an `impl` type.
        if self.dummy.is_optional || self.dummy.form == Form::Value {
            return self.object_type(quote!());
        }
        let (element, borrow, access) = (self.element(), self.borrow(), self.access(""));
        let rank = self.rank().map(|rank| quote!(+ ::cuf_rt::HasRank<#rank>));
        quote!(&#borrow (impl ::cuf_rt::#access<#element> #rank + ?Sized))
    }

    /// Its type without generics.
    pub fn object_type(&self, lifetime: TokenStream) -> TokenStream {
        let (ty, borrow, access, ranked) = (&self.ty.code, self.borrow(), self.access(""), self.access("Ranked"));
        let given = match (self.dummy.form, self.rank()) {
            (Form::Value, _) => ty.clone(),
            (_, Some(rank)) => quote!(&#lifetime #borrow dyn ::cuf_rt::#ranked<#ty, #rank>),
            (_, None) => quote!(&#lifetime #borrow dyn ::cuf_rt::#access<#ty>),
        };
        if self.dummy.is_optional { quote!(::core::option::Option<#given>) } else { given }
    }

    /// The statement that gives a `bool` Fortran's size.
    pub fn conversion(&self) -> Option<TokenStream> {
        let Self { name, stored, dummy, .. } = self;
        (dummy.form == Form::Value && matches!(dummy.ty, Type::Logical(_))).then(|| match dummy.is_optional {
            true => quote!(let #name = #name.map(<#stored>::from);),
            false => quote!(let #name = <#stored>::from(#name);),
        })
    }

    pub fn argument(&self) -> TokenStream {
        let (name, element) = (&self.name, self.element());
        let make = match self.dummy.form {
            Form::Value => quote!(Argument::value),
            _ if self.dummy.is_written => quote!(Argument::output::<#element>),
            _ => quote!(Argument::input::<#element>),
        };
        let absent = quote!(::cuf_rt::__private::Argument::ABSENT);
        match (self.dummy.form == Form::Value, self.dummy.is_optional) {
            (true, true) => quote!(#name.as_ref().map_or(#absent, ::cuf_rt::__private::#make)),
            (false, true) => quote!(#name.map_or(#absent, ::cuf_rt::__private::#make)),
            (true, false) => quote!(::cuf_rt::__private::#make(&#name)),
            (false, false) => quote!(::cuf_rt::__private::#make(#name)),
        }
    }

    pub fn fact(&self) -> TokenStream {
        let (name, ty, Dummy { is_optional, .. }) = (self.name.to_string(), &self.ty.name, self.dummy);
        let is_written = self.dummy.is_written && self.dummy.form != Form::Value;
        let form: TokenStream = format!("{:?}", self.dummy.form).parse().expect("`Debug` prints a variant as code");
        quote!(Dummy { name: #name, ty: #ty, form: Form::#form, is_written: #is_written, is_optional: #is_optional })
    }

    /// As a declaration would give it.
    pub fn declared(&self) -> String {
        let (ty, borrow) = (&self.ty.name, if self.dummy.is_written { "&mut " } else { "&" });
        let given = match self.dummy.form {
            Form::Value => ty.clone(),
            Form::Scalar => format!("{borrow}{ty}"),
            Form::Sequence => format!("{borrow}[{ty}]"),
            Form::Shaped(rank) => format!("{borrow}Array<{ty}, {rank}>"),
        };
        format!("{}: {}", self.name, if self.dummy.is_optional { format!("Option<{given}>") } else { given })
    }

    fn element(&self) -> TokenStream {
        self.generic.as_ref().map_or(self.ty.code.clone(), |generic| quote!(#generic))
    }

    fn borrow(&self) -> Option<TokenStream> {
        self.dummy.is_written.then(|| quote!(mut))
    }

    fn access(&self, prefix: &str) -> Ident {
        format_ident!("{prefix}{}", if self.dummy.is_written { "Output" } else { "Input" })
    }

    fn rank(&self) -> Option<proc_macro2::Literal> {
        if let Form::Shaped(rank) = self.dummy.form { Some(number(rank as u64)) } else { None }
    }
}
