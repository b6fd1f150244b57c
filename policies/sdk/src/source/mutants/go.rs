//! Mutants of a whole Go function. They name its results, so that no type has to be written where a parameter may hide it.

use super::first_statement;
use crate::inquiry::Splice;
use crate::source::file::{insert, replace};
use crate::source::{Function, SourceFile};
use crate::text::listed;

const NUMBERS: &str =
    "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune float32 float64 time.Duration";

pub fn wrong_result(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let (mut splices, results) = named_results(file, function);
    let spoil = |(name, kind): (String, &str)| match kind {
        "bool" => Some(format!("{name} = !{name}")),
        "string" => Some(format!("{name} += \"x\"")),
        _ if listed(NUMBERS, kind) => Some(format!("{name}++")),
        _ if kind.starts_with("[]") => Some(format!("{name} = append(make({kind}, 1), {name}...)")),
        _ => None,
    };
    let statements: Vec<_> = results.into_iter().filter_map(spoil).collect();
    splices.push(first_statement(function, &format!("defer func() {{ {} }}();", statements.join("; "))));
    (!statements.is_empty()).then_some(splices)
}

pub fn early_return(file: &SourceFile, function: &Function) -> Vec<Splice> {
    let (mut splices, _) = named_results(file, function);
    splices.push(first_statement(function, "if true { return };"));
    splices
}

/// The splices that give each result a name, and each result's name and type.
fn named_results<'a>(file: &'a SourceFile, function: &Function) -> (Vec<Splice>, Vec<(String, &'a str)>) {
    let (mut splices, mut results) = (Vec::new(), Vec::new());
    let bare = function.result.clone().filter(|result| !file.slice(result).starts_with('('));
    splices.extend(bare.iter().map(|result| insert(result.start, " (")));
    for (index, (name, kind)) in
        function.result_parts.iter().cloned().chain(bare.clone().map(|it| (None, it))).enumerate()
    {
        let mut chosen = format!("gitreinsResult{index}");
        match name {
            Some(name) if file.slice(&name) == "_" => splices.push(replace(name, &chosen)),
            Some(name) => chosen = file.slice(&name).into(),
            None => splices.push(insert(kind.start, format!("{chosen} "))),
        }
        results.push((chosen, file.slice(&kind)));
    }
    splices.extend(bare.iter().map(|result| insert(result.end, ")")));
    (splices, results)
}
