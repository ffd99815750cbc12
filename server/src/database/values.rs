//! Values for a query, in a form that both databases take. A table of them travels as arrays to
//! PostgreSQL, and as a `VALUES` list to SQLite.

use sqlx::{Arguments, postgres::PgArguments, sqlite::SqliteArguments};
use statledger_shared::PlayerId;
use uuid::Uuid;

pub enum Arg {
    Int(Option<i64>),
    Text(Option<String>),
    Id(Option<Uuid>),
    Bytes(Option<Vec<u8>>),
    /// An array, which only PostgreSQL takes.
    Column(Column),
}

pub enum Column {
    Int(Vec<Option<i64>>),
    Text(Vec<Option<String>>),
    Id(Vec<Option<Uuid>>),
    Bytes(Vec<Option<Vec<u8>>>),
}

macro_rules! args {
    ($($value:expr),*) => { [$($crate::database::Value::into_arg($value)),*] };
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
    Vec<u8> => Bytes, Into::into;
    String => Text, Into::into;
    &str => Text, Into::into;
    &String => Text, Into::into;
    &PlayerId => Text, |id| id.as_str().into();
}

impl Arg {
    pub fn for_postgres(args: Vec<Self>) -> sqlx::Result<PgArguments> {
        let mut bound = PgArguments::default();
        for arg in args {
            match arg {
                Self::Int(value) => bound.add(value),
                Self::Text(value) => bound.add(value),
                Self::Id(value) => bound.add(value),
                Self::Bytes(value) => bound.add(value),
                Self::Column(Column::Int(values)) => bound.add(values),
                Self::Column(Column::Text(values)) => bound.add(values),
                Self::Column(Column::Id(values)) => bound.add(values),
                Self::Column(Column::Bytes(values)) => bound.add(values),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(bound)
    }

    pub fn for_sqlite(args: Vec<Self>) -> sqlx::Result<SqliteArguments> {
        let mut bound = SqliteArguments::default();
        for arg in args {
            match arg {
                Self::Int(value) => bound.add(value),
                Self::Text(value) => bound.add(value),
                Self::Id(value) => bound.add(value),
                Self::Bytes(value) => bound.add(value),
                Self::Column(_) => Err("SQLite has no arrays".into()),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(bound)
    }
}

impl Column {
    pub fn without_last_nulls(mut self) -> Self {
        fn trim<T>(values: &mut Vec<Option<T>>) {
            values.truncate(values.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        }
        match &mut self {
            Self::Int(values) => trim(values),
            Self::Text(values) => trim(values),
            Self::Id(values) => trim(values),
            Self::Bytes(values) => trim(values),
        }
        self
    }

    pub fn into_args(self) -> Box<dyn Iterator<Item = Arg> + Send> {
        match self {
            Self::Int(values) => Box::new(values.into_iter().map(Arg::Int)),
            Self::Text(values) => Box::new(values.into_iter().map(Arg::Text)),
            Self::Id(values) => Box::new(values.into_iter().map(Arg::Id)),
            Self::Bytes(values) => Box::new(values.into_iter().map(Arg::Bytes)),
        }
    }
}

/// The most that one statement of SQLite takes.
const SQLITE_PARAMETERS: usize = 32_766;

/// Built column by column, of which the first has no null. Rows get locked in this order.
pub struct Rows {
    len: usize,
    names: Vec<&'static str>,
    columns: Vec<Column>,
}

pub struct RowsOf<T> {
    items: Vec<T>,
    rows: Rows,
}

impl Rows {
    pub fn of<T: Copy>(items: impl IntoIterator<Item = T>) -> RowsOf<T> {
        let items: Vec<T> = items.into_iter().collect();
        RowsOf { rows: Self { len: items.len(), names: Vec::new(), columns: Vec::new() }, items }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Puts the table into a part of a statement for PostgreSQL, and adds to that statement's `args`.
    ///
    /// In a `FROM` list, `unnest` would first copy each array into a store of its own. In a select
    /// list the arrays are read side by side, and one that has ended gives nulls.
    pub fn fill_in(self, sql: &str, args: &mut Vec<Arg>) -> String {
        let column = |(name, column): (&str, Column)| {
            args.push(Arg::Column(column.without_last_nulls()));
            format!("unnest(${}) AS {name}", args.len())
        };
        let columns: Vec<_> = self.names.into_iter().zip(self.columns).map(column).collect();
        sql.replace("{rows}", &format!("(SELECT {}) AS t", columns.join(", ")))
    }

    /// The statements that run `sql` on this table: none if it is empty, and mostly one.
    pub fn statements(self, sql: &str, is_postgres: bool) -> Vec<(String, Vec<Arg>)> {
        if self.is_empty() {
            return Vec::new();
        }
        if is_postgres {
            let mut args = Vec::new();
            return vec![(self.fill_in(sql, &mut args), args)];
        }
        let names = self.names.iter().zip(1..).map(|(name, n)| format!("column{n} AS {name}"));
        let names = names.collect::<Vec<_>>().join(", ");
        let row = format!("({})", vec!["?"; self.names.len()].join(","));
        let most = 1_usize << (SQLITE_PARAMETERS / self.names.len()).ilog2();
        let mut columns: Vec<_> = self.columns.into_iter().map(Column::into_args).collect();
        let statement = |start: usize| {
            // Each statement is a trip to SQLite's thread, and each length is one to prepare.
            // Filling up to a power of two with null rows keeps both few.
            let length = (self.len - start).min(most).next_power_of_two();
            let values = vec![row.as_str(); length].join(",");
            let table =
                format!("(SELECT {names} FROM (VALUES {values}) WHERE column1 IS NOT NULL) AS t");
            let mut args = Vec::with_capacity(length * columns.len());
            for _ in 0..length {
                args.extend(columns.iter_mut().map(|cells| cells.next().unwrap_or(Arg::Int(None))));
            }
            (sql.replace("{rows}", &table), args)
        };
        (0..self.len).step_by(most).map(statement).collect()
    }
}

impl<T: Copy> RowsOf<T> {
    pub fn column<V: Value>(mut self, name: &'static str, value: impl Fn(T) -> V) -> Self {
        self.rows.names.push(name);
        self.rows.columns.push(V::column(self.items.iter().map(|item| value(*item))));
        self
    }

    pub fn build(self) -> Rows {
        self.rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::{Access, Connections, open};

    #[tokio::test]
    async fn sqlite_gets_each_row_once_and_in_order_however_many_there_are() {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite://{}", folder.path().join("rows.db").display());
        let database = open(&url, None, Connections::DEFAULT, Access::Create).await.unwrap();
        let mut conn = database.reader().await.unwrap();
        // With two columns a statement takes 8192.
        for count in [0, 1, 3, 4, 8192, 8195] {
            let pairs: Vec<_> = (0..count).map(|n| (n, Some(-n).filter(|n| n % 2 == 0))).collect();
            let rows = Rows::of(&pairs).column("a", |(a, _)| *a).column("b", |(_, b)| *b).build();
            let found: Vec<(i64, _)> = conn.fetch_rows("SELECT * FROM {rows}", rows).await.unwrap();
            assert_eq!(found, pairs);
        }
    }
}
