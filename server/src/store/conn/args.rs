//! Values for a query, in a form that both databases take.

use sqlx::{Arguments, postgres::PgArguments, sqlite::SqliteArguments};
use statledger_shared::PlayerId;
use uuid::Uuid;

pub enum Arg {
    Int(Option<i64>),
    Text(Option<String>),
    Id(Option<Uuid>),
    /// An array, which only PostgreSQL takes.
    Column(Column),
}

pub enum Column {
    Int(Vec<Option<i64>>),
    Text(Vec<Option<String>>),
    Id(Vec<Option<Uuid>>),
}

macro_rules! args {
    ($($value:expr),*) => { [$($crate::store::conn::Value::into_arg($value)),*] };
}
pub(crate) use args;

pub trait Value: Sized {
    fn into_arg(self) -> Arg;
    fn column(values: impl Iterator<Item = Self>) -> Column;
}

macro_rules! values {
    ($($type:ty => $variant:ident, $convert:expr;)*) => {$(
        impl Value for $type {
            fn into_arg(self) -> Arg {
                Some(self).into_arg()
            }
            fn column(values: impl Iterator<Item = Self>) -> Column {
                Value::column(values.map(Some))
            }
        }
        impl Value for Option<$type> {
            fn into_arg(self) -> Arg {
                Arg::$variant(self.map($convert))
            }
            fn column(values: impl Iterator<Item = Self>) -> Column {
                Column::$variant(values.map(|value| value.map($convert)).collect())
            }
        }
    )*};
}
values! {
    i64 => Int, Into::into;
    Uuid => Id, Into::into;
    String => Text, Into::into;
    &str => Text, Into::into;
    &String => Text, Into::into;
    &PlayerId => Text, |id| id.as_str().into();
}

impl Arg {
    pub(super) fn for_postgres(args: Vec<Self>) -> sqlx::Result<PgArguments> {
        let mut bound = PgArguments::default();
        for arg in args {
            match arg {
                Self::Int(value) => bound.add(value),
                Self::Text(value) => bound.add(value),
                Self::Id(value) => bound.add(value),
                Self::Column(Column::Int(values)) => bound.add(values),
                Self::Column(Column::Text(values)) => bound.add(values),
                Self::Column(Column::Id(values)) => bound.add(values),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(bound)
    }

    pub(super) fn for_sqlite(args: Vec<Self>) -> sqlx::Result<SqliteArguments> {
        let mut bound = SqliteArguments::default();
        for arg in args {
            match arg {
                Self::Int(value) => bound.add(value),
                Self::Text(value) => bound.add(value),
                Self::Id(value) => bound.add(value),
                Self::Column(_) => Err("SQLite has no arrays".into()),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(bound)
    }
}

impl Column {
    pub(super) fn without_last_nulls(mut self) -> Self {
        fn trim<T>(values: &mut Vec<Option<T>>) {
            values.truncate(values.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        }
        match &mut self {
            Self::Int(values) => trim(values),
            Self::Text(values) => trim(values),
            Self::Id(values) => trim(values),
        }
        self
    }

    pub(super) fn into_args(self) -> Box<dyn Iterator<Item = Arg> + Send> {
        match self {
            Self::Int(values) => Box::new(values.into_iter().map(Arg::Int)),
            Self::Text(values) => Box::new(values.into_iter().map(Arg::Text)),
            Self::Id(values) => Box::new(values.into_iter().map(Arg::Id)),
        }
    }
}
