//! The page of `compare --live --html`.

use maud::html;

use super::markup::{self, Text, card, note};
use crate::compare::live::Live;
use crate::compare::words;

pub fn live_page(live: &Live) -> String {
    let body = html! {
        @for test in &live.tests {
            (card("Arms", html! { (markup::table("spend", &words::arm_table(test))) (note(words::ARM_NOTE)) }))
            @for gap in &test.differences {
                (card("Difference", html! { (markup::table("spend", &words::gap_table(gap))) p { (Text(&gap.conclusion)) } }))
            }
        }
        @if !live.shadows.is_empty() {
            (card("Shadows", html! { (markup::table("spend", &words::shadow_table(&live.shadows))) (note(words::SHADOW_NOTE)) }))
        }
    };
    markup::page("Live A/B tests and shadows", &words::conclusions(live).join(" "), body)
}
