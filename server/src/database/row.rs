//! The rows that a query gives, read into types with named fields.

use sqlx::{ColumnIndex, FromRow, ValueRef, postgres::PgRow, sqlite::SqliteRow};
use uuid::Uuid;

pub trait Row: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin> Row for T {}

/// Declares a struct that is read from columns which are in the order of its fields.
macro_rules! named_row {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }
    ) => {
        $(#[$attribute])*
        $visibility struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::database::Columns for $name {
            const NULLS: &[&str] = &[$(<$type as $crate::database::Cell>::NULL),*];
        }

        impl<'r, R: sqlx::Row> $crate::database::ReadColumns<'r, R> for $name
        where
            usize: sqlx::ColumnIndex<R>,
            $($type: sqlx::Decode<'r, R::Database> + sqlx::Type<R::Database>,)*
        {
            fn read(row: &'r R, first: usize) -> sqlx::Result<Self> {
                let mut places = first..;
                Ok(Self { $($field: row.try_get(places.next().expect("it has no end"))?),* })
            }
        }

        impl<'r, R: sqlx::Row> sqlx::FromRow<'r, R> for $name
        where
            Self: $crate::database::ReadColumns<'r, R>,
        {
            fn from_row(row: &'r R) -> sqlx::Result<Self> {
                $crate::database::ReadColumns::read(row, 0)
            }
        }
    };
}
pub(crate) use named_row;

pub trait Columns {
    /// SQL for a null in each column.
    const NULLS: &[&str];
}

pub trait ReadColumns<'r, R>: Columns + Sized {
    fn read(row: &'r R, first: usize) -> sqlx::Result<Self>;
}

pub trait Cell {
    const NULL: &str;
}

impl Cell for i64 {
    const NULL: &str = "CAST(NULL AS BIGINT)";
}

impl Cell for String {
    const NULL: &str = "CAST(NULL AS TEXT)";
}

impl Cell for Vec<u8> {
    const NULL: &str = "CAST(NULL AS BYTEA)";
}

impl Cell for Uuid {
    const NULL: &str = "CAST(NULL AS UUID)";
}

impl<T: Cell> Cell for Option<T> {
    const NULL: &str = T::NULL;
}

/// A row of a union of three kinds of row. Each kind has columns of its own, side by side, of which
/// the first is never null. In rows of the other kinds they are null, or at the end left out.
pub enum OneOf<A, B, C> {
    First(A),
    Second(B),
    Third(C),
}

impl<'r, R: sqlx::Row, A, B, C> FromRow<'r, R> for OneOf<A, B, C>
where
    usize: ColumnIndex<R>,
    A: ReadColumns<'r, R>,
    B: ReadColumns<'r, R>,
    C: ReadColumns<'r, R>,
{
    fn from_row(row: &'r R) -> sqlx::Result<Self> {
        let (second, third) = (A::NULLS.len(), A::NULLS.len() + B::NULLS.len());
        if !row.try_get_raw(0)?.is_null() {
            A::read(row, 0).map(Self::First)
        } else if !row.try_get_raw(second)?.is_null() {
            B::read(row, second).map(Self::Second)
        } else {
            C::read(row, third).map(Self::Third)
        }
    }
}
