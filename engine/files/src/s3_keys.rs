//! The keys that the S3 steps have among their options.

use samovar_runtime::{decrypt_password, prelude::*};

/// The keys for S3. Without them, those in the variables `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY` are used.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct S3Keys {
    /// The access key.
    #[serde(alias = "aws_access_key")]
    access_key: String,
    /// The secret key.
    #[serde(alias = "aws_secret_key")]
    #[schemars(extend("control" = Control::Password))]
    secret_key: String,
}

impl S3Keys {
    /// Sets those variables, for this step alone.
    pub fn apply(&self, cx: &Context) {
        let [access, secret] = [&self.access_key, &self.secret_key].map(|key| cx.resolve(&decrypt_password(key)));
        if !access.is_empty() {
            let keys = [
                ("AWS_ACCESS_KEY_ID", access),
                ("AWS_SECRET_ACCESS_KEY", secret),
                ("AWS_SESSION_TOKEN", String::new()),
            ];
            for (name, value) in keys {
                cx.variables().set(name, value);
            }
        }
    }
}
