//! Notes Ctrl-C between runs. A run takes the signals over and never gives them back, so they end nothing by themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

pub struct Signals(Arc<AtomicBool>);

impl Signals {
    pub fn listen() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut interrupt, mut terminate) = {
            let _context = runtime.enter();
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let came = Arc::new(AtomicBool::new(false));
        let noted = came.clone();
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            });
            noted.store(true, Ordering::Relaxed);
        });
        Ok(Self(came))
    }

    pub fn have_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
