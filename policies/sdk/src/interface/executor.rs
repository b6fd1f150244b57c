//! Runs an inquiry's future, one request to the host at a time.

use std::cell::Cell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

pub use crate::bindings::inquiry::exports::gitreins::policy1_2_0::inquiry::Action;
use crate::inquiry::Conclusion;

thread_local! {
    static REQUEST: Cell<Option<Action>> = const { Cell::new(None) };
}

/// Hands `request` to the host, and goes on once the host has carried it out.
pub async fn wait_for(request: Action) {
    let mut request = Some(request);
    let poll = |_: &mut Context| match request.take() {
        Some(request) => {
            REQUEST.set(Some(request));
            Poll::Pending
        }
        None => Poll::Ready(()),
    };
    std::future::poll_fn(poll).await;
}

/// Runs `inquiry` up to its next request, or to its end.
pub(crate) fn advance(inquiry: Pin<&mut dyn Future<Output = Conclusion>>) -> Action {
    match inquiry.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(conclusion) => Action::Done(conclusion),
        Poll::Pending => REQUEST.take().expect("an inquiry may await only the methods of its run"),
    }
}
