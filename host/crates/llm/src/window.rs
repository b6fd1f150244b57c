//! Asks a server for the size of its model's window.

use reqwest::Url;
use serde_json::Value;

use super::json::items;
use super::transport::Transport;
use super::usage::count;

/// Where llama.cpp, vLLM, Ollama and OpenRouter, Groq, Mistral and Anthropic put it.
const FIELDS: [&str; 6] =
    ["/meta/n_ctx", "/max_model_len", "/context_length", "/context_window", "/max_context_length", "/max_input_tokens"];

/// From the list of models at `url`.
pub(super) async fn in_list(transport: &Transport, url: Url, model: &str) -> Option<u64> {
    let list = transport.look_up(url).await?;
    let models = items(&list["data"]);
    // llama.cpp serves one model, under any name.
    size_of(models.iter().find(|entry| entry["id"] == model).or(models.first().filter(|_| models.len() == 1))?)
}

/// From Ollama's list of the models that it has loaded, which is beside its `/v1`.
pub(super) async fn of_ollama(transport: &Transport, base: &Url, model: &str) -> Option<u64> {
    let mut url = base.clone();
    url.set_path(&format!("{}/api/ps", base.path().trim_end_matches('/').trim_end_matches("/v1")));
    let list = transport.look_up(url).await?;
    let names = [model.to_owned(), format!("{model}:latest")];
    size_of(items(&list["models"]).iter().find(|entry| names.iter().any(|name| entry["name"] == **name))?)
}

fn size_of(entry: &Value) -> Option<u64> {
    FIELDS.iter().filter_map(|field| entry.pointer(field)).map(count).find(|tokens| *tokens > 0)
}
