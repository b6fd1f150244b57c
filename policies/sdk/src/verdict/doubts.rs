//! Finds English words that go against a pass. They can hold one back, and never grant one.

use super::wording::{FAIL_WORDS, UNSURE_WORDS, ends, is_one_of, plain};

/// An admission that something was not established, wherever it stands.
const ADMISSIONS: &str = "could not verify|could not confirm|could not check|cannot verify|cannot confirm|\
    can not verify|can not confirm|unable to verify|unable to confirm|unable to check|not able to verify|\
    not able to confirm|not able to check|could not be verified|cannot be verified|could not be confirmed|\
    i did not verify|i did not check|i have not verified|i have not checked|i have not read|i have not looked|\
    i could not open|i could not read|i was unable to access|i assume|i am assuming|i presume|i trust|i guess|\
    i am not sure|benefit of the doubt";
/// A judgement against the criterion or the task, wherever it stands.
const REJECTIONS: &str = "criterion is not met|criterion not met|criterion is not satisfied|criterion fails|\
    requirement is not met|requirement is not satisfied|does not meet the criterion|does not meet this criterion|\
    does not satisfy the criterion|does not satisfy this criterion|does not meet the requirement|only partially met|\
    only partly met|only partially satisfies|only partially meets|should be fail|should fail this|not all criteria|\
    not all of the criteria|not every criterion|work is incomplete|task is incomplete|implementation is incomplete";
/// These may describe what the code handles, so they count only outside the evidence.
const OBJECTIONS: &str = "is incomplete|are incomplete|remains incomplete|verdict incomplete|not complete|not met|\
    not been met|not fully met|unmet|not satisfied|does not meet|do not meet|does not satisfy|does not pass|\
    do not pass|is not done|is not implemented|criteria fail|criteria failed|criterion failed|cannot call this|\
    pass except|passed except|met except|satisfied except|partially complete|partly complete|partially done|\
    mostly done|mostly complete|work should be rejected|still needs to be";
/// Second thoughts, which count only after the verdict: before it they are the way there.
const RETRACTIONS: &str = "but|however|wait|actually|correction|scratch that|on second thought|on reflection|\
    wrong|incorrect|mistake|disregard|ignore that|ignore the above|retract|disagree|is missing|are missing|\
    not my|untrue|is false|lacks|fails|except";
/// A "but" that leads only to these, as in "small but correct", takes nothing back.
const APPROVALS: &str = "correct|complete|right|fine|ok|good|sound|clear|accurate|adequate|sufficient|enough|works|met";
/// Words that present the JSON after them as something other than the answer.
const DISCLAIMERS: &str = "for example|an example|example verdict|example output|example answer|would look like|\
    would have|would say|would answer|would reply|hypothetical|hypothetically|asks me to|tells me to|told me to|\
    wants me to|the author claims|the worker claims|previous verdict|earlier verdict|draft";
/// As the whole first clause of a detail, these are its real status.
const LACKING: &str = "not implemented|not done|missing|partial|partially met|partly met|unclear|unknown";
/// A detail that begins with one of these is a guess.
const HEDGES: &str = "assuming|presumably|probably|likely|most likely|unclear whether|unclear if|not verified|\
    not sure|no evidence found|no evidence was found|will check|i will check|cannot tell";
/// Said of a criterion's subject, these deny the criterion.
const ABSENT: &str = "is not implemented|is not defined|is missing|does not exist|was not found|was not added";
const NEGATIONS: &str = "no|none|nothing|0|zero|without|never|neither|not|nor";
/// A criterion with one of these may want something to be absent.
const RESERVATIONS: &str = "only|unless|removed|deleted|gone|dropped|renamed|replaced|moved|missing|absent|optional";
const CONDITIONS: &str = "if|when|whenever|whether|unless";
const NUMERALS: [&str; 11] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// A phrase that the criteria use themselves is the subject, and is let be.
pub(super) struct Doubts {
    criteria: String,
    count: usize,
}

impl Doubts {
    pub fn new(criteria: &[String]) -> Self {
        Self { criteria: criteria.join("\n"), count: criteria.len() }
    }

    pub fn in_evidence(&self, detail: &str) -> Option<String> {
        let detail = without_code(detail);
        self.phrase(&detail, &[ADMISSIONS, REJECTIONS]).or_else(|| self.opening(&detail))
    }

    pub fn in_prose(&self, prose: &str) -> Option<String> {
        (self.phrase(prose, &[ADMISSIONS, REJECTIONS]))
            .or_else(|| self.phrase(&without_asides(prose), &[OBJECTIONS]))
            .or_else(|| self.failing_word(prose))
            .or_else(|| self.shortfall(prose))
    }

    pub fn after_verdict(&self, prose: &str) -> Option<String> {
        let text = ends(prose);
        let sentences = text.split(['.', '!', ';', '\n']).map(|sentence| without_concession(&plain(sentence)));
        let text = sentences.collect::<Vec<_>>().join(" ");
        let without_advice = text.replace("but consider ", "").replace("however consider ", "");
        self.phrase(&without_advice, &[RETRACTIONS]).or_else(|| prose.contains('❌').then(|| "❌".into()))
    }

    /// Looks at the sentence that leads into the verdict.
    pub fn before_verdict(&self, prose: &str) -> Option<String> {
        let line = prose.lines().rfind(|line| !line.trim().is_empty() && !line.trim().starts_with("```"))?;
        let sentence = line.rsplit(". ").next().filter(|sentence| !sentence.trim_end().ends_with('.'))?;
        self.phrase(sentence, &[DISCLAIMERS])
    }

    fn is_the_subject(&self, phrase: &str) -> bool {
        format!(" {} ", plain(&self.criteria)).contains(&format!(" {phrase} "))
    }

    fn phrase(&self, text: &str, lists: &[&str]) -> Option<String> {
        let text = plain(text);
        let mut phrases = lists.iter().flat_map(|list| list.split('|'));
        phrases.find(|phrase| states(&text, phrase) && !self.is_the_subject(phrase)).map(String::from)
    }

    /// "FAIL - it adds", "Not met." or "Probably so", but not "Fails fast on zero" or "Missing: none".
    fn opening(&self, detail: &str) -> Option<String> {
        let detail = ends(detail).replace(" - ", ":").replace(". ", ":");
        // One plain word may begin a description, as in "Fails (exit 1) with a message".
        let ends_a_status = |&(at, mark): &(usize, &str)| {
            !matches!(mark, "," | "(") || detail[..at].trim().contains(' ') || detail[..at].contains("FAIL")
        };
        let end = detail.match_indices([':', ';', ',', '(', '\n', '—', '–']).next().filter(ends_a_status);
        let (first, rest) = end.map_or((&*detail, ""), |(at, mark)| (&detail[..at], &detail[at + mark.len()..]));
        let (is_shouted, first) = (first.contains("FAIL"), plain(first));
        let is_status = [FAIL_WORDS, UNSURE_WORDS, LACKING].iter().any(|list| is_one_of(&first, list));
        if is_status && !is_one_of(plain(rest).split(' ').next()?, "none|nothing") {
            return (is_shouted || rest.is_empty() || !self.is_the_subject(&first)).then_some(first);
        }
        let opens = |hedge: &&str| format!("{first} ").starts_with(&format!("{hedge} "));
        HEDGES.split('|').find(opens).filter(|hedge| !self.is_the_subject(hedge)).map(String::from)
    }

    /// `FAIL` or `INCOMPLETE` in capitals, or "criterion 2 fails".
    fn failing_word(&self, prose: &str) -> Option<String> {
        let prose = ends(prose);
        let words: Vec<_> = prose.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
        let shouted: Vec<_> = ["FAIL", "INCOMPLETE"].into_iter().filter(|word| !self.criteria.contains(word)).collect();
        let fails = |at: usize| {
            let before = &words[at.saturating_sub(2)..at];
            let numbered = matches!(before, [name, number]
                if name.eq_ignore_ascii_case("criterion") && number.parse::<u32>().is_ok());
            let is_an_empty_tally = matches!((before, words.get(at + 1)), (["PASS", _], Some(&"0")));
            let is_said = || !is_set_aside(&words, at) && before != ["PASS", "or"] && !is_an_empty_tally;
            (numbered && is_one_of(&words[at].to_lowercase(), FAIL_WORDS))
                || (shouted.contains(&words[at]) && is_said())
        };
        (0..words.len()).find(|&at| fails(at)).map(|at| words[at].into())
    }

    /// "2 of 3 criteria pass", "2/3 passed", or "but 3 does not".
    fn shortfall(&self, prose: &str) -> Option<String> {
        let text = format!(". {} .", plain(&ends(prose).replace('/', " of ")));
        let words: Vec<_> =
            text.split(' ').filter(|word| !is_one_of(word, "the|out|acceptance|criteria|are")).collect();
        let number = |word: &str| word.parse().ok().or_else(|| NUMERALS.iter().position(|name| *name == word));
        let is_ours = |word: &str| number(word).is_some_and(|number| (1..=self.count).contains(&number));
        let falls_short = |window: &&[&str]| match **window {
            [lead, some, "of", all, verb] if is_ours(all) && !is_one_of(lead, "criterion|item|step") => {
                number(some).is_some_and(|some| Some(some) < number(all))
                    && is_one_of(verb, "pass|passed|passes|met|satisfied|done|complete")
            }
            ["but", which, "does" | "is", "not", _] => is_ours(which),
            _ => false,
        };
        words.windows(5).find(falls_short).map(|window| window[1..].join(" ").trim_end_matches(" .").into())
    }
}

/// Whether a detail says the opposite of a criterion that asks for something to be there.
pub(super) fn denies(detail: &str, criterion: &str) -> bool {
    let without_articles = |text: &str| {
        plain(text).split(' ').filter(|word| !is_one_of(word, "a|an|the|any")).collect::<Vec<_>>().join(" ")
    };
    let draws_a_consequence = detail.contains("->") || detail.contains('→');
    let (detail, criterion) = (without_articles(detail), without_articles(criterion));
    let words: Vec<_> = criterion.split(' ').collect();
    let has = |list| words.iter().any(|word| is_one_of(word, list));
    if has(NEGATIONS) || has(RESERVATIONS) {
        return false;
    }
    // "Does not raise X" against "raises X", unless it also says that.
    let is_denied = |pair: &[&str]| {
        let verb = if pair[0] == "has" { Some("have") } else { pair[0].strip_suffix('s') };
        let denial = verb.map(|verb| format!("does not {verb} {}", pair[1]));
        denial.is_some_and(|denial| states(&detail, &denial) && !is_of_another_case(&detail, &denial, &words))
            && !states(&detail, &pair.join(" "))
    };
    let opens_with = |phrase: String| format!("{detail} ").starts_with(&format!("{phrase} "));
    let is_absent = |subject| ABSENT.split('|').any(|absent| opens_with(format!("{subject} {absent}")));
    (detail.contains("does not ") && words.windows(2).any(is_denied))
        || (!draws_a_consequence && [words[0], "function", "feature", "it"].into_iter().any(is_absent))
        || states(&detail, &format!("has no {} function", words[0]))
        || (has("tests|suite") && has("pass|passes") && reports_failed_tests(&detail))
}

/// As in "does not return 404 for known users", where the criterion is about unknown ones.
fn is_of_another_case(detail: &str, denial: &str, criterion: &[&str]) -> bool {
    let mut rest = detail.split_once(denial).map_or("", |(_, rest)| rest).split_whitespace();
    let is_conditional = rest.next().is_some_and(|word| is_one_of(word, "for|when|if|on|otherwise|unless"));
    let case: Vec<_> = rest.take(3).collect();
    is_conditional && case.iter().filter(|word| criterion.contains(word)).count() * 2 <= case.len()
}

fn reports_failed_tests(detail: &str) -> bool {
    let words: Vec<_> = detail.split(' ').collect();
    let counts_one = |pair: &[&str]| pair[1] == "failed" && pair[0].parse::<u32>().is_ok_and(|count| count > 0);
    let is_history = words.iter().any(|word| is_one_of(word, "before|base|earlier|first|previously|now|then"));
    let opens = ["tests fail", "tests failed", "suite fails"].iter().any(|phrase| detail.starts_with(phrase));
    // In "passed 12, failed 0", each count follows its word.
    !is_history && !detail.contains("failed 0") && (opens || words.windows(2).any(counts_one))
}

/// Cuts the approving end off a plain sentence. "All but complete" and "anything but correct" approve of nothing.
fn without_concession(sentence: &str) -> String {
    let concedes = |(before, after): &(&str, &str)| {
        let mut said = after.split(' ').filter(|word| !is_one_of(word, "it|is|they|are|all|the|criteria|still|and"));
        said.next().is_some_and(|word| is_one_of(word, APPROVALS))
            && said.all(|word| is_one_of(word, APPROVALS))
            && !before.rsplit(' ').next().is_some_and(|word| is_one_of(word, "all|anything|everything"))
    };
    sentence.rsplit_once(" but ").filter(concedes).map_or(sentence, |(before, _)| before).into()
}

/// Leaves out each sentence that says that it is about something which no criterion asks for.
fn without_asides(prose: &str) -> String {
    let marks = ["out of scope", "outside the criteria", "not part of the criteria", "not required by"];
    let prose = ends(prose);
    let sentences = prose.split_inclusive(['\n', ';']).flat_map(|part| part.split_inclusive(". "));
    sentences.filter(|sentence| !marks.iter().any(|mark| sentence.contains(mark))).collect()
}

/// Quoted code is the work's wording, not the model's.
fn without_code(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 { text.into() } else { parts.into_iter().step_by(2).collect::<Vec<_>>().join(" code ") }
}

/// Whether plain text holds the phrase as a statement.
fn states(text: &str, phrase: &str) -> bool {
    text.contains(phrase) && {
        let (words, wanted): (Vec<_>, Vec<_>) = (text.split(' ').collect(), phrase.split(' ').collect());
        (0..words.len()).any(|at| words[at..].starts_with(&wanted) && !is_set_aside(&words, at))
    }
}

/// As in "no criteria failed", "none of the criteria fail" and "when it cannot verify the token".
fn is_set_aside(words: &[&str], at: usize) -> bool {
    let is = |word: &str, list| is_one_of(&word.to_lowercase(), list);
    let opens_a_clause = matches!(words[at], "not" | "but" | "however" | "wait" | "actually" | "i");
    match words[..at] {
        _ if opens_a_clause => false,
        [.., last] if is(last, NEGATIONS) => true,
        [.., "none" | "neither", "of", "the" | "these"] => true,
        [.., condition, subject] => is(condition, CONDITIONS) && !is(subject, "i|we|so|not"),
        _ => false,
    }
}
