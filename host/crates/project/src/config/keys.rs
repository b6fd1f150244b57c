//! The keys that a config may hold. Those of gitreins's other features are known too, and pass without a word.

use anyhow::Result;

use super::layer::Cap;
use crate::yaml::Node;

const SECTIONS: &str = "criteria defaults evaluator guards pipeline history usage \
    commit commit_audit data_protection language project qa quality resolution security_scan test worktree_fleet";
/// Beside the caps, in both `evaluator` and `defaults`.
const JUDGING: &str = "code_context_budget compaction_threshold fast_track file_scope max_file_bytes model \
    pass_on_error prescreen static_analysis_diagnostics";
const EVALUATOR: &str = "cap command_timeout model_network";
const DEFAULTS: &str = "api_key_env check_for_updates hook_timeout llm_reasoning max_concurrent_worktrees provider \
    update_check_ttl";
/// Families of keys under `defaults`.
const DEFAULTS_PREFIXES: [&str; 5] = ["commit_audit", "history_", "resolution", "security_scan", "worktree_"];
const HISTORY: &str = "enabled max_verdicts path storage";
const USAGE: &str =
    "model models price_per_1m_input price_per_1m_output price_per_1m_cache_read price_per_1m_cache_write";

/// A warning for each unknown key. An error if the file or one of its sections is no mapping.
pub fn warnings(root: &Node) -> Result<Vec<String>> {
    let caps = Cap::ALL.map(Cap::name).join(" ");
    let mut known: Vec<&str> = SECTIONS.split(' ').collect();
    let mut warnings = Vec::new();
    for (key, value) in root.entries()? {
        if caps.split(' ').chain(EVALUATOR.split(' ')).any(|setting| setting == key) {
            warnings.push(value.remark("ignored here; indent it under `evaluator:`"));
            known.push(key);
        }
    }
    warnings.extend(root.unknown_keys(&known));
    for (name, lists, prefixes) in [
        ("evaluator", &[&caps, JUDGING, EVALUATOR][..], &[][..]),
        ("defaults", &[&caps, JUDGING, DEFAULTS], &DEFAULTS_PREFIXES),
        ("history", &[HISTORY], &[]),
        ("usage", &[USAGE], &[]),
    ] {
        if let Some(section) = root.section(name)? {
            let present = section.entries()?.map(|(key, _)| key);
            let families = present.filter(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)));
            let known: Vec<&str> = lists.iter().flat_map(|list| list.split(' ')).chain(families).collect();
            warnings.extend(section.unknown_keys(&known));
        }
    }
    Ok(warnings)
}
