//! The forms that journals, verdicts and the lock file have in common.

use std::collections::BTreeMap;

use crate::caps::Caps;
use crate::change::{Source, Trees};
use crate::finding::{Outcome, Status};
use crate::model::{ModelInfo, Usage};
use crate::policy::{Arm, PolicyRef, Role, Settings};
use crate::sandbox::{Enforced, Files, ModelShell, Network};

stored_enum!(Outcome { "COMPLETE" => Complete, "INCOMPLETE" => Incomplete, "UNOBTAINED" => Unobtained });
stored_enum!(Status { "PASS" => Pass, "FAIL" => Fail, "UNVERIFIED" => Unverified });
stored_enum!(Source { "working-tree" => WorkingTree, "staged" => Staged, "revision" => Revision });
stored_enum!(Role { "criteria" => Criteria, "budget" => Budget, "verdict" => Verdict, "inquiry" => Inquiry });
stored_enum!(Files { "landlock" => Landlock, "off" => Off, "unavailable" => Unavailable });
stored_enum!(Network { "open" => Open, "isolated" => Isolated, "no_tcp" => NoTcp, "no_tcp_or_udp" => NoTcpOrUdp });
stored_enum!(ModelShell { "offline" => Offline, "online" => Online, "unconfined" => Unconfined, "none" => Withheld });

stored_struct!(Trees {
    "base" => base: Option<String>,
    "base_tree" => base_tree: String,
    "tree" => tree: String,
    "head" => head: Option<String>,
    "committed" => committed: bool,
});

stored_struct!(Caps {
    "max_iterations" => max_iterations: Option<f64>,
    "tool_call_weight" => tool_call_weight: f64,
    "max_time_ms" => max_time_ms: Option<u64>,
    "max_input_tokens" => max_input_tokens: Option<u64>,
    "max_output_tokens" => max_output_tokens: Option<u64>,
    "max_cost" => max_cost: Option<f64>,
    "max_prompt_tokens" => max_prompt_tokens: u64,
    "max_tokens_per_call" => max_tokens_per_call: u64,
    #[serde(default)] "sources" => sources: BTreeMap<String, String>,
});

stored_struct!(PolicyRef {
    "name" => name: String,
    "version" => version: String,
    "sha256" => sha256: String,
    "roles" => roles: Vec<Role>,
    #[serde(default)] "settings" => settings: Settings,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] "only_adds" => only_adds: bool,
});

stored_struct!(Arm {
    "name" => name: String,
    "among" => among: Vec<String>,
});

stored_struct!(ModelInfo {
    "model" => model: String,
    "provider" => provider: String,
    "base_url" => base_url: String,
    "base_url_source" => base_url_source: String,
    "api_key_source" => api_key_source: String,
});

stored_struct!(Usage {
    #[serde(default)] "input_tokens" => input_tokens: u64,
    #[serde(default)] "output_tokens" => output_tokens: u64,
    #[serde(default)] "cache_read_tokens" => cache_read_tokens: u64,
    #[serde(default)] "cache_write_tokens" => cache_write_tokens: u64,
    #[serde(default)] "cost" => cost: Option<f64>,
    #[serde(default)] "estimated" => estimated: bool,
});

stored_struct!(Enforced {
    #[serde(default)] "files" => files: Files,
    #[serde(default)] "signals" => signals: bool,
    #[serde(default)] "network" => network: Network,
});
