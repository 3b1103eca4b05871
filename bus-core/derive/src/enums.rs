//! The derive for field-less enums.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{DataEnum, DeriveInput, Error, Ident, Result};

const INTEGERS: [&str; 8] = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"];

fn representation(input: &DeriveInput) -> Ident {
    let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut named = reprs.filter_map(|attribute| attribute.parse_args::<Ident>().ok());
    named.find(|ident| INTEGERS.iter().any(|integer| ident == integer)).unwrap_or_else(|| format_ident!("u8"))
}

pub fn expand(orbus: &Tokens, input: &DeriveInput, data: &DataEnum) -> Result<Tokens> {
    let name = &input.ident;
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        return Err(Error::new_spanned(variant, "an enum in a message cannot hold data"));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let first = variants.first().ok_or_else(|| Error::new_spanned(name, "an enum in a message needs a variant"))?;
    let names = variants.iter().copied().map(crate::schema_name).collect::<Result<Vec<_>>>()?;
    let integer = representation(input);
    let scalar = format_ident!("{}", integer.to_string().to_uppercase());
    let field = quote!(<#integer as #orbus::Field>);
    Ok(quote! {
        const _: () = {#(
            assert!(
                #name::#variants as i128 == #name::#variants as #integer as i128,
                "this enum's values do not fit a u8: give it a #[repr] such as u16 or i32"
            );
        )*};
        #[automatically_derived]
        impl #orbus::Field for #name {
            const SIZE: usize = #field::SIZE;
            const TYPE: #orbus::schema::TypeTree = #orbus::schema::TypeTree::Enum(
                #orbus::schema::Scalar::#scalar,
                &[#((#names, Self::#variants as i64)),*],
            );
            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                #field::encode(&match self { #(Self::#variants => Self::#variants as #integer),* }, bytes);
            }
            #[inline]
            fn is_valid(bytes: &[u8]) -> bool {
                [#(Self::#variants as #integer),*].contains(&#field::decode(bytes))
            }
            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                match #field::decode(bytes) {
                    #(value if value == Self::#variants as #integer => Self::#variants,)*
                    _ => Self::#first,
                }
            }
        }
    })
}
