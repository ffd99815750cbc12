//! The deployments that every promise must hold on.

use std::env;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    Sqlite,
    Postgres,
    /// Two servers that share PostgreSQL and Redis. Requests alternate between them.
    TwoServers,
}

/// Makes three tests of `async fn name(setup: Setup)`. Write `#[apply(on_every_setup!)]` above it.
#[macro_export]
macro_rules! on_every_setup {
    ($(#[$attribute:meta])* async fn $name:ident $parameters:tt $body:block) => {
        $(#[$attribute])*
        async fn $name $parameters $body

        mod $name {
            #[tokio::test]
            async fn sqlite() {
                super::$name($crate::Setup::Sqlite).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$name($crate::Setup::Postgres).await;
            }

            #[tokio::test]
            async fn two_servers() {
                super::$name($crate::Setup::TwoServers).await;
            }
        }
    };
}

/// Like [`on_every_setup!`] without the two servers, for a command that opens the database itself.
#[macro_export]
macro_rules! on_both_stores {
    ($(#[$attribute:meta])* async fn $name:ident $parameters:tt $body:block) => {
        $(#[$attribute])*
        async fn $name $parameters $body

        mod $name {
            #[tokio::test]
            async fn sqlite() {
                super::$name($crate::Setup::Sqlite).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$name($crate::Setup::Postgres).await;
            }
        }
    };
}

/// A variable that says where a service is. Without it a test fails; it never skips itself.
pub(crate) fn service(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| {
        panic!("{variable} is not set. `cargo xtask test` starts the services and sets it.")
    })
}
