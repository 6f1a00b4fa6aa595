#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "a failed test should panic")]

mod bash;
mod render;
