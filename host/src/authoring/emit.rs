//! Writes a case as YAML for a person to edit: text of several lines stays on several lines.

use gitreins_core::text;
use gitreins_project::yaml::{self, Node};
use serde_json::Value;

pub fn to_yaml(value: &Value) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let field = |(key, value): (&String, &Value)| {
                let is_nested = value.as_object().is_some_and(|inner| !inner.is_empty())
                    || value.as_array().is_some_and(|inner| !inner.is_empty());
                let (key, value) = (one_line(key), indented(&to_yaml(value)));
                if is_nested {
                    format!("{}:\n  {value}", key.trim_end())
                } else {
                    format!("{}: {value}", key.trim_end())
                }
            };
            fields.iter().map(field).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| format!("- {}", indented(&to_yaml(item)))).collect()
        }
        Value::String(text) => block(text).unwrap_or_else(|| one_line(text)),
        other => format!("{other}\n"),
    }
}

fn one_line(text: &str) -> String {
    Node::from(text).to_yaml(0)
}

/// Moves every line but the first two spaces in.
fn indented(lines: &str) -> String {
    let margin =
        |(index, line): (usize, &str)| if index == 0 || line == "\n" { line.into() } else { format!("  {line}") };
    lines.split_inclusive('\n').enumerate().map(margin).collect()
}

/// A literal block, if it reads back as just this text.
fn block(text: &str) -> Option<String> {
    let is_visible = !text.contains(|c| text::drives_a_terminal(c) || c == '\u{feff}');
    let block = if text.ends_with('\n') { format!("|\n{text}") } else { format!("|-\n{text}\n") };
    let reads_back = || {
        let read = yaml::parse("", &format!("key: {}next: 1\n", indented(&block)));
        read.is_ok_and(|read| read.get("key").and_then(Node::scalar) == Some(text))
    };
    (text.contains('\n') && is_visible && reads_back()).then_some(block)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn lines_stay_lines() {
        let case = json!({"after": {"a.py": "x = 1\n\ny = 2\n", "gone": null}, "replies": [{"run": "ls"}, "no"]});
        assert_eq!(
            to_yaml(&case),
            "after:\n  a.py: |\n    x = 1\n\n    y = 2\n  gone: null\nreplies:\n  - run: ls\n  - 'no'\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_reads_back(text in "[a1 \t\r\n\n\n#:'\"|\\-\u{feff}\u{1b}é]{0,12}") {
            let case = json!({"files": {"a": text}, "replies": [text, {"calls": [{"output": text}]}], "last": text});
            let written = to_yaml(&case);
            let read = yaml::parse("case", &gitreins_system::input::decode(written.as_bytes()).unwrap()).unwrap();
            prop_assert_eq!(read.to_json(), case);
        }
    }
}
