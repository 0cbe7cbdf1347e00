//! How values go into columns and come back.

use std::path::{Path, PathBuf};

use rusqlite::Row;
use rusqlite::types::{
    Assign, FromSql, FromSqlError, FromSqlResult, ToSql, Value as SqlValue, ValueRef,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::geo::{LatLon, Position};
use crate::system::path_from_bytes;

/// A value as JSON text, or as a bare word if it is one.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let value = serde_json::to_value(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        value.as_str().map_or_else(|| value.to_string(), str::to_owned).to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = value.as_str()?;
        let parsed = if text.starts_with(['[', '{']) {
            serde_json::from_str(text)
        } else {
            serde_json::from_value(Value::from(text))
        };
        parsed.map(Json).map_err(|error| FromSqlError::Other(error.into()))
    }
}

pub fn json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    Ok(row.get::<_, Json<T>>(column)?.0)
}

pub fn optional_json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Json<T>>>(column)?.map(|value| value.0))
}

pub fn count(row: &Row, column: &str) -> rusqlite::Result<usize> {
    Ok(row.get::<_, u32>(column)? as usize)
}

pub fn place(row: &Row, [lat, lon]: [&str; 2]) -> rusqlite::Result<Option<LatLon>> {
    Ok(row
        .get::<_, Option<f64>>(lat)?
        .zip(row.get(lon)?)
        .and_then(|(lat, lon)| LatLon::checked(lat, lon)))
}

/// Reads the columns `lat`, `lon`, `radius_m`, `basis` and `height_source`.
pub fn position(row: &Row) -> rusqlite::Result<Option<Position>> {
    let Some(place) = place(row, ["lat", "lon"])? else { return Ok(None) };
    Ok(Some(Position {
        place,
        radius_m: row.get("radius_m")?,
        basis: json(row, "basis")?,
        height_source: json(row, "height_source")?,
    }))
}

/// Gives the values for those columns, in the same order.
pub fn position_values(position: Option<Position>) -> [Box<dyn ToSql>; 5] {
    [
        Box::new(position.map(|position| position.place.lat)),
        Box::new(position.map(|position| position.place.lon)),
        Box::new(position.map(|position| position.radius_m)),
        Box::new(position.map(|position| Json(position.basis))),
        Box::new(position.map(|position| Json(position.height_source))),
    ]
}

/// A path is kept as text, or as its bytes if it is not UTF-8.
pub fn path_value(path: &Path) -> SqlValue {
    let bytes = || SqlValue::Blob(path.as_os_str().as_encoded_bytes().to_vec());
    path.to_str().map_or_else(bytes, |text| SqlValue::Text(text.to_owned()))
}

pub fn path(row: &Row, column: &str) -> rusqlite::Result<PathBuf> {
    Ok(path_from_bytes(row.get_ref(column)?.as_bytes()?))
}
