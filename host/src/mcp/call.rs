//! One tool call: its turn in the queue, its progress and its cancellation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Offer;
use super::settings::Settings;
use crate::secrets;

/// Clients give up on a request that has been silent for a minute or so.
const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Call {
    /// No later call begins until this is dropped.
    pub settings: OwnedMutexGuard<Settings>,
    pub client: Client,
}

impl Call {
    /// Waits for the call's turn.
    pub async fn queue(context: RequestContext<RoleServer>, offer: Offer, settings: Arc<Mutex<Settings>>) -> Self {
        let client = Client { context, offer, asked_at: Instant::now(), told: 0, told_at: Instant::now() };
        Self { settings: settings.lock_owned().await, client }
    }

    /// Lets later calls go ahead.
    pub fn step_aside(self) -> Client {
        self.client
    }
}

pub struct Client {
    context: RequestContext<RoleServer>,
    pub offer: Offer,
    asked_at: Instant,
    told: u32,
    told_at: Instant,
}

impl Client {
    /// Sends progress, if the client asked for it.
    pub async fn tell(&mut self, words: &str) {
        (self.told, self.told_at) = (self.told + 1, Instant::now());
        if let Some(token) = self.context.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, self.told.into()).with_message(secrets::redact(words));
            let _ = self.context.peer.notify_progress(progress).await;
        }
    }

    /// Whether the call should be answered now, before the client gives up on it.
    pub fn has_waited_enough(&self) -> bool {
        self.offer.patience().is_some_and(|patience| self.asked_at.elapsed() >= patience)
    }

    pub async fn keep_awake(&mut self) {
        if self.told_at.elapsed() >= HEARTBEAT {
            self.tell("still at work").await;
        }
    }

    /// Resolves once nobody waits for the answer any more, for either cause.
    pub fn given_up(&self) -> impl Future<Output = ()> + Send + use<> {
        self.context.ct.clone().cancelled_owned()
    }

    /// Whether the client cancelled the call. The end of its input ends the call too, but is no such wish.
    pub fn has_cancelled(&self) -> bool {
        self.context.ct.is_cancelled() && !self.context.peer.is_transport_closed()
    }
}

/// Does work that waits for git, a lock or the disk, while the server goes on answering pings.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}
