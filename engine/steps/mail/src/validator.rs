//! The step and the job entry that check the form of mail addresses.

use samovar_runtime::prelude::*;

/// Adds whether a field has the form of a mail address. No server is asked.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ValidatorStep {
    /// The field with the address.
    #[schemars(extend("control" = Control::Field))]
    emailfield: String,
    /// The address's server is asked too. Not supported.
    #[serde(rename = "smtpCheck")]
    asks_server: bool,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// The result is one of two texts, and no Boolean.
    #[serde(rename = "ResultAsString")]
    gives_text: bool,
    /// The text for an address.
    #[serde(rename = "emailValideMsg")]
    valid_text: String,
    /// The text for anything else.
    #[serde(rename = "emailNotValideMsg")]
    invalid_text: String,
    /// A new field for what is wrong.
    #[serde(rename = "errorsFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    fault_field: String,
}

const FOR_THE_SERVER: &[&str] = &["timeout", "defaultSMTP", "emailSender", "defaultSMTPField", "isdynamicDefaultSMTP"];

impl Declared for ValidatorStep {
    const ABOUT: About = About::new("MailValidator", Category::Validation);
    const FORM: Form = Form::new().icon(Icon::Mail);
    const NO_EFFECT: &[&str] = FOR_THE_SERVER;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.resultfieldname, [&self.emailfield]);
        flow.adds(&self.fault_field, [&self.emailfield]);
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.asks_server.then(|| "smtpCheck".into()))
    }
}

impl MapStep for ValidatorStep {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let index = input.index(&self.emailfield)?;
        let kind = if self.gives_text { Type::String } else { Type::Boolean };
        let formatter = Formatter::new(&input[index], cx.conventions())?;
        let adds_fault = !self.fault_field.is_empty();
        let texts = [&self.invalid_text, &self.valid_text].map(|text| cx.resolve(text));
        let field = |name: &str, kind| {
            Field::new(cx.resolve(name), kind).with_size(if kind == Type::String { 100 } else { -1 }, -1)
        };
        let fault_field = adds_fault.then(|| field(&self.fault_field, Type::String));
        let layout = input.with([field(&self.resultfieldname, kind)]).with(fault_field);
        Ok(Map::new(&layout.clone(), move |batch| {
            let faults: Vec<_> =
                batch.rows().map(|row| fault(&formatter.text(&row.get(index)).unwrap_or_default())).collect();
            let verdict = |fault: &Option<String>| match kind {
                Type::Boolean => Value::Boolean(fault.is_none()),
                _ => texts[usize::from(fault.is_none())].clone().into(),
            };
            let verdicts = Column::from_values(kind, faults.iter().map(verdict));
            Ok(batch.extended(
                &layout,
                [verdicts].into_iter().chain(adds_fault.then(|| Column::from_values(Type::String, faults))),
            ))
        }))
    }
}

/// As in Kettle, a domain needs a dot, and letters after the last.
fn fault(text: &str) -> Option<String> {
    let is_top_level = |label: &str| label.len() > 1 && label.chars().all(|letter| letter.is_ascii_alphabetic());
    let has_domain = |address: lettre::Address| {
        address.domain().starts_with('[')
            || address.domain().rsplit_once('.').is_some_and(|(_, last)| is_top_level(last))
    };
    match text.trim() {
        "" => Some("The address is empty".into()),
        address if address.is_ascii() && address.parse().is_ok_and(has_domain) => None,
        _ => Some(format!("[{text}] is not a mail address")),
    }
}

/// True when texts have the form of mail addresses. Anything else is an error. No server is asked.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ValidatorEntry {
    /// The addresses, between spaces.
    #[serde(rename = "emailAddress")]
    addresses: String,
    /// The addresses' servers are asked too. Not supported.
    #[serde(rename = "smtpCheck")]
    asks_server: bool,
}

impl Declared for ValidatorEntry {
    const ABOUT: About = About::new("MAIL_VALIDATOR", Category::Mail);
    const FORM: Form = Form::new().icon(Icon::Mail);
    const NO_EFFECT: &[&str] = FOR_THE_SERVER;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.asks_server.then(|| "smtpCheck".into()))
    }
}

impl Entry for ValidatorEntry {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        cx.resolve(&self.addresses).trim().split(' ').find_map(fault).map_or(Ok(true), |fault| Err(Error::new(fault)))
    }
}
