//! What the words of a heading or a line say about the text around them.
//!
//! These are guesses about English. Among criteria, words that are not known here stay in a criterion.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::pattern;

/// The patterns that begin in lower case match a text's [`words`].
static CRITERIA_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let phrase =
        "acceptance (criteria|criterion|criterias|scenarios?|tests|checklist)|success criteria|definition of done";
    let qualified = format!(r"^(\w+ ){{1,3}}({phrase})( (for|of|on|in) .*)?$");
    pattern(&format!(r"^({phrase})\b|{qualified}|^(acceptance|criteria|acs?|dod|done when|done criteria)$"))
});
/// A heading such as "Plan by acceptance criterion" only speaks of criteria.
static ORDERED_BY_CRITERIA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+ )+(by|per|against) (acceptance|success) criteri(a|on)$"));
static TEST_PLAN_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^((test|testing|verification|validation) (plan|steps)|how to (test|verify)|testing|verification|validation)$",
    )
});
static EXCLUDING_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(out of scope|not in scope|non goals?)$"));
static ASIDE_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((implementation |technical )?notes?|(pr|reviewer) checklist)$"));
static OTHER_PART_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let names = "summary|description|changes|context|background|motivation|screenshots?|references|links|checklist";
    pattern(&format!(r"^((additional )?({names})|related( \w+)?|original prompt|how (\w+ )*tested( it)?)$"))
});
/// Words that only announce criteria, or name a group of them.
static EMPTY_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let announcing = "all|of|the|these|following|below|must|should|shall|holds?|be|true|met|this|it|is|are|done|\
        complete|when|considered|task|issue|story|criteria|criterion|checklist|conditions|and|have";
    let grouping = "edge|cases|happy|path|error|errors|handling|core|functionality|functional|requirements|backend|\
        frontend|api|cli|ui|web|docs|documentation|testing|tests|code|general|other|more|behaviou?r";
    pattern(&format!(r"^(({announcing})( |$))*$|^(({grouping}|and)( |$))*$"))
});
/// Words after which the items of a list do not simply each hold.
static BINDING_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(none|neither|either|least|most|exactly|(one|two|any|some|all) of|these|following|below)\b")
});
static NEGATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(no|not|never|cannot|\w+n t|without|forbid\w*|avoid|unless|except)\b"));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(n a|none|tbd|todo|no response|not applicable|not run)?$"));
static TAG_OR_ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^>]*>|\([^)]*\)|^\s*:\w+:"));
static CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"`+[^`]*`+"));
static CRITERION_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(ac|criterion)[ -]?\d+(\.\d+)*\s*([:.)–—-]\s*|$)"));
static IN_BOLD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^\w`]*(?:\*\*([^*]+)\*\*|__([^_]+)__):?$"));
const ISSUE: &str = r"(?:[\w./-]*#\d+|https?://\S+/issues/\d+)";
static CLOSES: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+({ISSUE})")));
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    let link = format!(r"((close[sd]?|fix(e[sd])?|resolve[sd]?|refs?|see|related to|part of|and)?:?\s*{ISSUE}\W*)+$");
    let signature = r"generated (with|by) \[?[\w ]+(\]\(\S+\))?$|(co-authored|signed-off)-by:";
    let alone = r"https?://\S+$|\[[^\]]*\]\(\S+\)$";
    pattern(&format!(r"(?i)^\W*({link}|{signature}|{alone})"))
});

/// A text in lower case, without markup, numbering and remarks in parentheses.
pub fn words(title: &str) -> String {
    let bare = all_words(&TAG_OR_ASIDE.replace_all(title, " "));
    bare.split(' ').skip_while(|word| word.starts_with(|c: char| c.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}

fn all_words(text: &str) -> String {
    let lower = text.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What a heading says of the text below it.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    /// Such as "Acceptance criteria".
    Criteria,
    /// Such as "AC1: it adds", which is a criterion wherever it stands.
    OneCriterion,
    TestPlan,
    /// Such as "Out of scope".
    Excluded,
    /// Such as "Notes".
    Aside,
    /// Another usual part of a body, such as "Screenshots".
    OtherPart,
    Unknown,
}

impl Topic {
    pub fn of(title: &str) -> Topic {
        let words = words(title);
        let known = [
            (&ORDERED_BY_CRITERIA, Topic::Unknown),
            (&CRITERIA_HEADING, Topic::Criteria),
            (&TEST_PLAN_HEADING, Topic::TestPlan),
            (&EXCLUDING_HEADING, Topic::Excluded),
            (&ASIDE_HEADING, Topic::Aside),
            (&OTHER_PART_HEADING, Topic::OtherPart),
        ];
        let named = known.iter().find(|(heading, _)| heading.is_match(&words)).map(|(_, topic)| *topic);
        let numbered = CRITERION_NUMBER.is_match(without_bold(title)).then_some(Topic::OneCriterion);
        numbered.or(named).unwrap_or(Topic::Unknown)
    }

    /// Whether the heading is known to be a name, and no statement.
    pub fn is_a_name(self) -> bool {
        !matches!(self, Topic::OneCriterion | Topic::Unknown)
    }
}

pub fn is_in_bold(line: &str) -> bool {
    IN_BOLD.is_match(line)
}

fn without_bold(line: &str) -> &str {
    IN_BOLD.captures(line).and_then(|found| found.get(1).or(found.get(2))).map_or(line, |inner| inner.as_str())
}

/// What a heading states, without its markup and a number such as `AC1`.
pub fn statement(title: &str) -> String {
    CRITERION_NUMBER.replace(without_bold(title), "").into()
}

pub fn ends_in_a_colon(text: &str) -> bool {
    text.trim_end_matches(['*', '_']).ends_with(':')
}

/// Whether the criteria after `lead` mean the same without it, as after "All of these must hold:".
pub fn says_nothing(lead: &str) -> bool {
    !lead.contains('`') && EMPTY_WORDS.is_match(&all_words(lead))
}

/// Whether `lead` speaks of the list after it as a whole, as "At least one of these" does.
pub fn binds(lead: &str) -> bool {
    BINDING_WORDS.is_match(&all_words(&CODE.replace_all(lead, " ")))
}

pub fn negates(lead: &str) -> bool {
    NEGATION.is_match(&all_words(&CODE.replace_all(lead, " ")))
}

/// Whether it stands where nobody wrote anything, such as "N/A".
pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(&all_words(text)) && !text.contains([':', '`'])
}

/// Whether a line only links to something or signs the text, as "Closes #12" does.
pub fn is_trailer(line: &str) -> bool {
    TRAILER.is_match(line)
}

/// The first issue that `text` says it closes.
pub fn closed_issue(text: &str) -> Option<&str> {
    Some(CLOSES.captures(text)?.get(1)?.as_str())
}

/// `text` in quotation marks, within which no part of it is taken for a checkable sentence.
pub fn quoted(text: &str) -> String {
    format!("“{}”", text.replace(['“', '”'], "\""))
}
