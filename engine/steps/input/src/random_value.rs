use rand::{Rng, rngs::ThreadRng};
use samovar_operators::appending;
use samovar_runtime::prelude::*;

/// Adds fields with random values, or makes one row of them when no hop leads in.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RandomValue {
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<RandomField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct RandomField {
    /// The field's name.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// What it holds.
    #[serde(rename = "type")]
    shape: Shape,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Shape {
    /// A Number from 0 up to 1.
    #[default]
    #[serde(rename = "random number")]
    Number,
    /// An Integer of 32 bits.
    #[serde(rename = "random integer")]
    Integer,
    /// Up to 13 digits and small letters.
    #[serde(rename = "random string")]
    String,
    /// A UUID of version 4.
    #[serde(rename = "random uuid4", alias = "random uuid")]
    Uuid,
    /// 32 hex digits.
    #[serde(rename = "random machmacmd5")]
    Md5,
    /// 40 hex digits.
    #[serde(rename = "random machmacsha1")]
    Sha1,
}

impl Declared for RandomValue {
    const ABOUT: About = About::new("RandomValue", Category::Input);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Leader("a task that is tried again would make other values")
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.fields.iter().map(|field| &field.name));
    }
}

impl TaskStep for RandomValue {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let fields: Vec<_> = self.fields.iter().map(|field| field.shape.field(&field.name)).collect();
        let shapes: Vec<_> = self.fields.iter().zip(&fields).map(|(own, field)| (own.shape, field.kind)).collect();
        Ok(appending(cx, input.with(fields), move |rows| {
            let mut random = rand::rng();
            let column =
                |(shape, kind): &(Shape, Type)| Column::from_values(*kind, (0..rows).map(|_| shape.draw(&mut random)));
            Ok(shapes.iter().map(column).collect())
        }))
    }
}

impl Shape {
    fn field(self, name: &str) -> Field {
        let (kind, length, precision) = match self {
            Self::Number => (Type::Number, 10, 5),
            Self::Integer => (Type::Integer, 10, 0),
            Self::String => (Type::String, 13, 0),
            Self::Uuid => (Type::String, 36, 0),
            Self::Md5 | Self::Sha1 => (Type::String, 100, 0),
        };
        Field::new(name, kind).with_size(length, precision)
    }

    fn draw(self, random: &mut ThreadRng) -> Value<'static> {
        match self {
            Self::Number => random.random::<f64>().into(),
            Self::Integer => i64::from(random.random::<i32>()).into(),
            Self::String => {
                let rests =
                    std::iter::successors(Some(random.random::<u64>() >> 1), |rest| (*rest >= 32).then_some(rest / 32));
                let digits: Vec<_> = rests.filter_map(|rest| char::from_digit((rest % 32) as u32, 32)).collect();
                digits.iter().rev().collect::<String>().into()
            }
            Self::Uuid => uuid::Builder::from_random_bytes(random.random()).into_uuid().to_string().into(),
            Self::Md5 => hex::encode(random.random::<[u8; 16]>()).into(),
            Self::Sha1 => hex::encode(random.random::<[u8; 20]>()).into(),
        }
    }
}
