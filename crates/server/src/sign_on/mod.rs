//! Single sign-on with OpenID Connect. [`Provider`] learns who a person is, and [`RoleMap`] what their groups may do.

mod options;
mod provider;
mod role_map;

pub use self::options::SignOnOptions;
pub use self::provider::{Attempt, CALLBACK, Identity, Provider};
pub use self::role_map::{Access, RoleMap};
