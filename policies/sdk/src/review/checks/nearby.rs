//! Calls that differ a little from an example. Small steps keep most of them valid, and reach the boundaries beside it.

use std::collections::BTreeSet;

use super::examples::string_length;
use super::is_in_a_word;

/// The most calls that are made from one check's examples. Their results must fit in a trial's output.
const MAX_CALLS: usize = 48;
/// Values nested deeper than this stay as they are.
const MAX_DEPTH: usize = 3;
/// More arguments than this are varied as a list is.
const MAX_ARGUMENTS: usize = 8;
/// A text or a list is cut to each length up to this.
const MAX_CUT: usize = 8;

/// New calls, the shortest first, each with the place of the example that it comes from.
pub fn calls(examples: &[&str]) -> Vec<(usize, String)> {
    let of_each = examples.iter().enumerate().map(|(place, example)| (place, varied(example, 0)));
    let mut found: Vec<_> = of_each.flat_map(|(place, calls)| calls.into_iter().map(move |it| (place, it))).collect();
    found.sort_by_key(|(_, call)| call.len());
    let mut known: BTreeSet<String> = examples.iter().map(|&example| example.into()).collect();
    found.retain(|(_, call)| known.insert(call.clone()));
    found.truncate(MAX_CALLS);
    found
}

fn varied(value: &str, depth: usize) -> Vec<String> {
    if let Some(number) = number(value) {
        let decimals = value.split_once('.').map_or(0, |(_, digits)| digits.len());
        // A criterion often allows only one sign, so a number keeps its own.
        let keeps_its_sign = |other: &f64| if number < 0.0 { *other < 0.0 } else { *other > 0.0 };
        let others = [number + 1.0, number - 1.0, number + 2.0, number * 2.0].into_iter().filter(keeps_its_sign);
        return others.map(|other| format!("{other:.decimals$}")).collect();
    }
    if let Some((name, value)) = named(value).filter(|_| depth < MAX_DEPTH) {
        return varied(value, depth + 1).iter().map(|other| format!("{name}={other}")).collect();
    }
    if let Some(length) = string_length(value) {
        let letters: Vec<char> = value[1..length - 1].chars().filter(|_| !value.contains('\\')).collect();
        let quoted =
            |letters: Vec<char>| format!("{}{}{}", &value[..1], String::from_iter(letters), &value[length - 1..]);
        return parts(&letters).into_iter().map(quoted).collect();
    }
    let Some((before, items, after)) = bracketed(value).filter(|_| depth < MAX_DEPTH) else { return Vec::new() };
    let comma = |items: &[&str]| if before == "(" && items.len() == 1 { "," } else { "" };
    let written = |items: &Vec<&str>| format!("{before}{}{}{after}", items.join(", "), comma(items));
    // A list's items stay as they are. Changed, they often repeat or fall out of order, where criteria are silent.
    if !before.ends_with('(') || before == "(" || items.len() > MAX_ARGUMENTS {
        return parts(&items).iter().map(written).collect();
    }
    let mut lists = swaps(&items);
    let others: Vec<Vec<String>> = items.iter().map(|item| varied(item, depth + 1)).collect();
    for (place, others) in others.iter().enumerate() {
        lists.extend(others.iter().map(|other| [&items[..place], &[other.as_str()], &items[place + 1..]].concat()));
    }
    lists.iter().map(written).collect()
}

/// A number in plain digits, small enough that its neighbours are exact.
fn number(value: &str) -> Option<f64> {
    let is_plain = value.chars().all(|c| c.is_ascii_digit() || "-.".contains(c));
    value.parse().ok().filter(|number: &f64| is_plain && number.abs() < 1e9)
}

/// An argument such as `width=2`.
fn named(argument: &str) -> Option<(&str, &str)> {
    let (name, value) = argument.split_once('=')?;
    name.trim().chars().all(is_in_a_word).then(|| (name.trim(), value.trim()))
}

/// Its beginnings, its endings, and itself backwards. None is empty, which a criterion may not allow.
fn parts<T: Clone>(whole: &[T]) -> Vec<Vec<T>> {
    let lengths = (1..whole.len()).filter(|&length| length <= MAX_CUT || length == whole.len() - 1);
    let cuts = lengths.flat_map(|length| [whole[..length].to_vec(), whole[whole.len() - length..].to_vec()]);
    cuts.chain((whole.len() > 1).then(|| whole.iter().rev().cloned().collect())).collect()
}

/// The arguments with two of the same kind exchanged.
fn swaps<'a>(arguments: &[&'a str]) -> Vec<Vec<&'a str>> {
    let kind = |value: &str| {
        (number(value).map(|_| value.contains('.')), value.chars().last().filter(char::is_ascii_punctuation))
    };
    let are_alike = |one: &str, other: &str| kind(one) == kind(other) && named(one).or(named(other)).is_none();
    let pairs = (0..arguments.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let swapped = |(first, second)| {
        let mut arguments = arguments.to_vec();
        arguments.swap(first, second);
        arguments
    };
    pairs.filter(|&(first, second)| are_alike(arguments[first], arguments[second])).map(swapped).collect()
}

/// The items in the last brackets that hold any, with all that comes before and after them.
fn bracketed(value: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (mut found, mut marks, mut depth, mut at) = (None, Vec::new(), 0_usize, 0);
    while let Some(c) = value[at..].chars().next() {
        match (c, depth) {
            ('(' | '[' | '{', 0) => marks = vec![at],
            (',', 1) => marks.push(at),
            (')' | ']' | '}', 1) => {
                marks.push(at);
                let items = marks.windows(2).map(|pair| value[pair[0] + 1..pair[1]].trim());
                let items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
                found = (!items.is_empty()).then(|| (&value[..=marks[0]], items, &value[at..])).or(found);
            }
            _ => {}
        }
        depth = (depth + usize::from("([{".contains(c))).checked_sub(usize::from(")]}".contains(c)))?;
        at += string_length(&value[at..]).unwrap_or(c.len_utf8());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near(example: &str) -> Vec<String> {
        calls(&[example]).into_iter().map(|(_, call)| call).collect()
    }

    #[test]
    fn numbers_keep_their_sign() {
        assert_eq!(near("f(1)"), ["f(2)", "f(3)"]);
        assert_eq!(near("f(-2)"), ["f(-1)", "f(-3)", "f(-4)"]);
        assert_eq!(near("f(0).unwrap()"), ["f(1).unwrap()", "f(2).unwrap()"]);
        assert_eq!(near("f(by = 0.25)"), ["f(by=1.25)", "f(by=2.25)", "f(by=0.50)"]);
    }

    #[test]
    fn texts_and_lists_are_cut_and_turned_in_any_notation() {
        assert_eq!(near("f('é,')"), ["f(',')", "f('é')", "f(',é')"]);
        assert_eq!(near("f(&vec![1, 2])"), ["f(&vec![1])", "f(&vec![2])", "f(&vec![2, 1])"]);
        assert_eq!(near("F([]int{a, b})"), ["F([]int{a})", "F([]int{b})", "F([]int{b, a})"]);
        assert_eq!(near("f(\"ab\".into())")[0], "f(\"a\".into())");
        assert!(near(r"f('a\n')").is_empty());
    }

    #[test]
    fn only_arguments_of_one_kind_are_exchanged() {
        assert_eq!(near("f('a', [1], 'b', x=y)"), ["f('b', [1], 'a', x=y)"]);
        assert_eq!(near("f((1, 2))"), ["f((1,))", "f((2,))", "f((2, 1))"]);
    }

    #[test]
    fn a_call_that_breaks_off_anywhere_is_no_trouble() {
        let call = "f([['é', \"]\"], (1,)], {2: [3]}, 2147483647))";
        call.char_indices().for_each(|(end, _)| assert!(near(&call[..end]).len() <= MAX_CALLS));
    }
}
