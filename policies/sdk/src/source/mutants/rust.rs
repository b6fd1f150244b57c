//! Mutants of a whole Rust function, chosen by its declared result.

use super::first_statement;
use crate::inquiry::Splice;
use crate::source::file::{insert, wrap};
use crate::source::{Function, SourceFile, split_at_commas};
use crate::text::listed;

const INTEGERS: &str = "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
const COLLECTIONS: &str = "String Vec VecDeque HashMap HashSet BTreeMap BTreeSet PathBuf Duration";
/// Longer types are taken as unknown, which bounds the recursion over them.
const MAX_TYPE_BYTES: usize = 300;

/// Keeps `#![deny(warnings)]` from refusing a mutant of `function`.
pub fn allow_unused(function: &Function) -> Splice {
    insert(function.header.start, "#[allow(unused)] ")
}

pub fn wrong_result(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let declared = file.slice(function.result.as_ref()?);
    let wrong = Type::read(declared, file, function)?.wrong_value()?;
    if declared.contains("impl ") || function.preamble_end.is_some() {
        return None;
    }
    let (before, after) = (format!(" {{ let v: {declared} = "), format!("; {wrong} }}"));
    let wrapped = function.returned.iter().chain([&function.body]).flat_map(|value| wrap(value, &before, &after));
    Some(wrapped.chain([allow_unused(function)]).collect())
}

/// `None` if no value of its type is known.
pub fn early_return(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let declared = function.result.as_ref().map_or("()", |result| file.slice(result));
    let value = Type::read(declared, file, function)?.zero_value()?;
    Some(vec![allow_unused(function), first_statement(function, &format!("if true {{ return {value}; }}"))])
}

/// A type as it is written.
struct Type<'a> {
    /// The last part of its path, `&str`, `&[]` for any slice, or empty for a tuple.
    name: &'a str,
    /// Its arguments, or a tuple's members.
    parts: Vec<Option<Type<'a>>>,
    /// It is the result of a `const fn`, which may call no trait's method.
    is_const: bool,
}

impl<'a> Type<'a> {
    fn read(text: &'a str, file: &SourceFile, function: &Function) -> Option<Self> {
        let mut modifiers = file.slice(&function.header).split_whitespace().take_while(|word| *word != "fn");
        let is_const = modifiers.any(|word| word == "const");
        let parsed = (text.len() <= MAX_TYPE_BYTES).then(|| Self::parse(text, is_const))??;
        // The file's own `Duration` or `Option` is not the standard library's.
        let is_own = parsed.name != "Result" && file.definitions.iter().any(|own| own.name == parsed.name);
        (!is_own).then_some(parsed)
    }

    fn parse(text: &'a str, is_const: bool) -> Option<Self> {
        let text = text.trim();
        let (name, inner) = if let Some(referent) = text.strip_prefix('&') {
            let referent = if referent.starts_with('\'') { referent.split_once(' ')?.1 } else { referent };
            match referent.trim() {
                "str" => ("&str", ""),
                slice if slice.starts_with('[') && !slice.contains(';') => ("&[]", ""),
                _ => return None,
            }
        } else if let Some(members) = text.strip_prefix('(') {
            ("", members.strip_suffix(')').filter(|members| members.is_empty() || members.contains(','))?)
        } else if text.ends_with("fmt::Result") {
            ("Result", "()")
        } else {
            let (path, arguments) =
                text.split_once('<').map_or(Some((text, "")), |(path, rest)| Some((path, rest.strip_suffix('>')?)))?;
            let is_plain = path.chars().all(|c| c.is_alphanumeric() || "_:".contains(c));
            (path.rsplit(':').next().filter(|name| is_plain && !name.is_empty())?, arguments)
        };
        let parts = split_at_commas(inner, true).into_iter().map(|part| &inner[part]);
        let parts = parts.filter(|part| !part.starts_with('\'')).map(|part| Self::parse(part, is_const)).collect();
        Some(Self { name, parts, is_const })
    }

    fn first(&self) -> Option<&Self> {
        self.parts.first()?.as_ref()
    }

    fn zero_value(&self) -> Option<String> {
        Some(match self.name {
            "" => {
                let members = self.parts.iter().map(|part| Some(part.as_ref()?.zero_value()? + ", "));
                format!("({})", members.collect::<Option<String>>()?)
            }
            "bool" => "false".into(),
            "f32" | "f64" => "0.0".into(),
            "char" => "'x'".into(),
            "&str" => "\"\"".into(),
            "&[]" => "&[]".into(),
            "Option" => "None".into(),
            "Result" => format!("Ok({})", self.first()?.zero_value()?),
            name if listed(INTEGERS, name) => "0".into(),
            name if listed(COLLECTIONS, name) && !self.is_const => "Default::default()".into(),
            _ => return None,
        })
    }

    /// An expression for a value that differs from the variable `v`.
    fn wrong_value(&self) -> Option<String> {
        Some(match self.name {
            "bool" => "!v".into(),
            "char" => "if v == 'x' { 'y' } else { 'x' }".into(),
            "f32" | "f64" => "v + 1.0".into(),
            name if listed(INTEGERS, name) => "v.wrapping_add(1)".into(),
            _ if self.is_const => return None,
            "&str" => "if v == \"x\" { \"y\" } else { \"x\" }".into(),
            "String" => "v + \"x\"".into(),
            "Option" | "Result" => format!("v.map(|v| {})", self.first()?.wrong_value()?),
            "Vec" => match self.first().and_then(Self::zero_value) {
                Some(item) => format!("{{ let mut v = v; v.insert(0, {item}); v }}"),
                None => "{ let mut v = v; v.pop(); v }".into(),
            },
            "" => {
                let spoil = |(index, part): (usize, &Option<Self>)| {
                    Some(format!("v.{index} = {{ let v = v.{index}; {} }}; ", part.as_ref()?.wrong_value()?))
                };
                let statements: String = self.parts.iter().enumerate().filter_map(spoil).collect();
                (!statements.is_empty()).then(|| format!("{{ let mut v = v; {statements}v }}"))?
            }
            _ => return None,
        })
    }
}
