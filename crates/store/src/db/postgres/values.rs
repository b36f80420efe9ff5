//! From PostgreSQL's values and errors to the store's, and back.

use bytes::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::{Error, Result, db::Value};

pub(super) fn cell(row: &tokio_postgres::Row, column: usize) -> Option<Value<'_>> {
    let value = match *row.columns().get(column)?.type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(column).ok()?.map(Value::Int),
        Type::INT4 => row.try_get::<_, Option<i32>>(column).ok()?.map(|number| Value::Int(number.into())),
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(column).ok()?.map(|bytes| Value::Bytes(bytes.into())),
        _ => row.try_get::<_, Option<&str>>(column).ok()?.map(|text| Value::Text(text.into())),
    };
    Some(value.unwrap_or(Value::Null))
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            // A placeholder beside a literal number is taken to be 32 bits wide.
            Self::Int(number) if *kind == Type::INT4 => i32::try_from(*number)?.to_sql_checked(kind, out),
            Self::Int(number) => number.to_sql_checked(kind, out),
            Self::Text(text) => text.as_ref().to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.as_ref().to_sql_checked(kind, out),
            Self::List(values) => values.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // The server's detail line is left out, since it quotes the values of a row.
        Self::Database(match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(server), _) => server.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}
