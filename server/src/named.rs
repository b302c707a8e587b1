//! Enums that have one name for each value: in JSON, in pages and in the repository.

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a known name")]
pub struct UnknownName(pub(crate) String);

/// Declares such an enum. One that is stored also derives `DeriveValueType`, as a `String`.
macro_rules! named {
    (
        $(#[$($attribute:tt)*])*
        $visibility:vis enum $name:ident { $($(#[$($variant_attribute:tt)*])* $variant:ident = $text:tt),+ $(,)? }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$($attribute)*])*
        $visibility enum $name { $($(#[$($variant_attribute)*])* #[serde(rename = $text)] $variant),+ }

        impl $name {
            $visibility const ALL: &[Self] = &[$(Self::$variant),+];

            $visibility fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::named::UnknownName;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|value| value.as_str() == text);
                found.copied().ok_or_else(|| $crate::named::UnknownName(text.into()))
            }
        }
    };
}

pub(crate) use named;
