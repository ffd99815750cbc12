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
    ($($function:tt)*) => {
        $crate::on_setups!([sqlite: Sqlite, postgres: Postgres, two_servers: TwoServers] $($function)*);
    };
}

/// Like [`on_every_setup!`] without the two servers, for a command that opens the database itself.
#[macro_export]
macro_rules! on_both_stores {
    ($($function:tt)*) => {
        $crate::on_setups!([sqlite: Sqlite, postgres: Postgres] $($function)*);
    };
}

/// For a case of a rule, which comes out the same wherever it is stored. It runs on the cheapest setup.
#[macro_export]
macro_rules! on_one_setup {
    ($($function:tt)*) => {
        $crate::on_setups!([sqlite: Sqlite] $($function)*);
    };
}

#[macro_export]
macro_rules! on_setups {
    ([$($test:ident: $setup:ident),*]
     $(#[$attribute:meta])* async fn $name:ident $parameters:tt $body:block) => {
        $(#[$attribute])*
        async fn $name $parameters $body

        mod $name {$(
            #[tokio::test]
            async fn $test() {
                super::$name($crate::Setup::$setup).await;
            }
        )*}
    };
}

/// A variable that says where a service is. Without it a test fails; it never skips itself.
pub(crate) fn service(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| {
        panic!("{variable} is not set. `cargo xtask test` starts the services and sets it.")
    })
}
