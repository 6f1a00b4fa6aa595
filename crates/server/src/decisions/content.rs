//! Why a record has no content here.

use hookgate_ledger::Record;
use serde::Serialize;
use utoipa::ToSchema;

use super::Stored;
use crate::hosts::HostKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MissingContent {
    NeverHad,
    NotUploaded,
    GoneFromHost,
    NotKept,
}

impl MissingContent {
    pub fn label(self) -> &'static str {
        match self {
            Self::NeverHad => "no content",
            Self::NotUploaded => "content not uploaded",
            Self::GoneFromHost => "content gone from the host",
            Self::NotKept => "content not kept",
        }
    }

    pub fn why_not_replayed(self) -> &'static str {
        match self {
            Self::NeverHad => "it has no content",
            Self::NotUploaded => "its content was not uploaded",
            Self::GoneFromHost => "its content is gone from the host",
            Self::NotKept => "the HTTP hook did not keep its content",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::NeverHad => "This kind of record has no content.",
            Self::NotUploaded => "Not uploaded. With upload_content in the policy, the host's next sync sends it.",
            Self::GoneFromHost => "The host could not send it: it was pruned or edited there, or is too large.",
            Self::NotKept => "Not kept: the HTTP hook stores content only with upload_content in the policy.",
        }
    }
}

impl Stored {
    pub fn missing_content(&self, record: &Record) -> Option<MissingContent> {
        Some(match self.host_kind {
            _ if self.has_content => return None,
            _ if record.content_hash.is_none() => MissingContent::NeverHad,
            HostKind::Http => MissingContent::NotKept,
            HostKind::Sync if self.content_is_wanted => MissingContent::NotUploaded,
            HostKind::Sync => MissingContent::GoneFromHost,
        })
    }
}
