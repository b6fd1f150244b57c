//! Declares a stored form: a type of its own, through which the type that it names is written and read.

/// `"key" => field: Type` for each field.
macro_rules! stored_struct {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $key:literal => $field:ident: $kind:ty,)* }) => {
        stored_as!($name, $(#[$outer])* struct Form { $(#[serde(rename = $key)] $(#[$inner])* $field: $kind,)* });
    };
}

/// `"key" => Variant` for each variant, with its type or its fields if it has any.
macro_rules! stored_enum {
    ($name:ident { $(
        $key:literal => $variant:ident $(($inner:ty))? $({ $($field_key:literal => $field:ident: $kind:ty),* })?
    ),* $(,)? }) => {
        stored_as!($name, enum Form { $(
            #[serde(rename = $key)] $variant $(($inner))? $({ $(#[serde(rename = $field_key)] $field: $kind,)* })?,
        )* });
    };
}

macro_rules! stored_as {
    ($name:ident, $($form:tt)*) => {
        const _: () = {
            type Stored = $name;

            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(remote = "Stored")]
            #[allow(clippy::large_enum_variant)]
            $($form)*

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    Form::serialize(self, serializer)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Form::deserialize(deserializer)
                }
            }
        };
    };
}
