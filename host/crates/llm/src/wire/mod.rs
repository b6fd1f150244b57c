//! One file for each wire format, behind [`Codec`].

mod anthropic;
mod calls;
mod chat;
mod chat_stream;
mod codec;
mod responses;

pub(super) use anthropic::finish_of;
pub(super) use calls::Ids;
pub(super) use codec::{Codec, Draft};
pub(super) use responses::holds_responses;

use super::format::Format;

pub(super) fn codec(format: Format) -> &'static dyn Codec {
    match format {
        Format::Chat => &chat::Chat,
        Format::Responses => &responses::Responses,
        Format::Anthropic => &anthropic::Anthropic,
    }
}
