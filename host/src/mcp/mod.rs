//! The MCP server, with gitreins's tools and result shapes.
//!
//! Promises: standard output carries the protocol alone; every result is redacted; every judgement is a job, which
//! outlives the server; and no argument reaches the gate or the sandbox.

mod arguments;
mod call;
mod guard;
mod judging;
mod offer;
mod settings;
mod tasks;
mod tools;

use std::sync::Arc;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, InitializeRequestParams,
    InitializeResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities,
};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::call::Call;
pub use self::offer::Offer;
use self::settings::Settings;
use crate::secrets;

/// Serves one client until its input ends.
pub fn serve(offer: Offer) -> Result<()> {
    let settings = Arc::new(Mutex::new(Settings::inherited()));
    gitreins_system::reactor::block_on(async {
        // Scripts written for gitreins call tools without a handshake, so none is demanded.
        let ended = serve_directly(Server { offer, settings: settings.clone() }, rmcp::transport::stdio(), None)
            .waiting()
            .await;
        // A call that is still in the queue takes effect, even if it is too late for its answer.
        drop(settings.lock().await);
        Ok(ended.map(drop)?)
    })
}

struct Server {
    offer: Offer,
    /// Also the queue of calls: each takes effect in the order in which it came, and lets go before any long wait.
    settings: Arc<Mutex<Settings>>,
}

/// What a tool gives back.
enum ToolReply {
    Done(Value),
    /// Holds an `error`, and what else there is to tell.
    Failed(Value),
}

impl From<Result<ToolReply>> for ToolReply {
    fn from(answer: Result<ToolReply>) -> Self {
        answer.unwrap_or_else(|error| Self::Failed(json!({"error": format!("{error:#}")})))
    }
}

impl From<ToolReply> for CallToolResult {
    fn from(answer: ToolReply) -> Self {
        let (mut value, as_result): (_, fn(_) -> Self) = match answer {
            ToolReply::Done(value) => (value, Self::success),
            ToolReply::Failed(value) => (value, Self::error),
        };
        secrets::redactor().json(&mut value);
        let mut result = as_result(vec![ContentBlock::text(format!("{value:#}"))]);
        result.structured_content = Some(value);
        result
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> InitializeResult {
        let name = Implementation::new("gitreins", env!("CARGO_PKG_VERSION")).with_title(env!("CARGO_PKG_NAME"));
        InitializeResult::new(ServerCapabilities::builder().enable_tools().build())
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
            .with_server_info(name)
            .with_instructions(self.offer.instructions())
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let agreed = self.negotiate_initialize(&request)?;
        // Later answers take the shape of the version agreed on, not of the one asked for.
        request.protocol_version = agreed.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(agreed)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list(self.offer)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = Call::queue(context, self.offer, self.settings.clone()).await;
        let answer = tools::call(&request.name, request.arguments.unwrap_or_default(), call).await?;
        Ok(CallToolResult::from(ToolReply::from(answer)).into())
    }
}
