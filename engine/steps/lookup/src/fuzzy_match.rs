use samovar_operators::{similarity, text};
use samovar_runtime::{Origin, prelude::*};

/// Finds the texts of another stream that are like a field's. That stream is held in memory.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FuzzyMatch {
    /// The step with the texts to look among.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Lookup))]
    from: String,
    /// The lookup step's field with the texts to look among.
    #[schemars(extend("control" = Control::Field, "stream" = "from"))]
    lookupfield: String,
    /// The main input's field.
    #[schemars(extend("control" = Control::Field))]
    mainstreamfield: String,
    /// How texts are compared.
    algorithm: Algorithm,
    /// Letter case counts in a distance.
    #[serde(rename = "caseSensitive")]
    case_sensitive: bool,
    /// The least distance or similarity of a match; 0 by default.
    #[serde(rename = "minimalValue")]
    #[schemars(extend("control" = Control::Field))]
    least: String,
    /// The greatest distance or similarity of a match; by default 5 for a distance and 1 for a similarity.
    #[serde(rename = "maximalValue")]
    #[schemars(extend("control" = Control::Field))]
    most: String,
    /// Only the closest match is given, and not all.
    closervalue: bool,
    /// What stands between several matches.
    separator: String,
    /// The new field for the match.
    #[schemars(extend("control" = Control::Field))]
    outputmatchfield: String,
    /// A new field for the closest match's distance, similarity or code.
    #[schemars(extend("control" = Control::Field))]
    outputvaluefield: String,
    /// Other fields of a single match's row.
    #[serde(rename = "lookup/value")]
    values: Vec<Returned>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Returned {
    /// The field.
    #[schemars(extend("control" = Control::Field, "stream" = "from"))]
    name: String,
    /// The field's new name.
    #[schemars(extend("control" = Control::Field))]
    rename: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Algorithm {
    #[default]
    Levenshtein,
    DamerauLevenshtein,
    NeedlemanWunsch,
    Jaro,
    JaroWinkler,
    PairSimilarity,
    Metaphone,
    #[serde(rename = "doublemataphone")]
    DoubleMetaphone,
    Soundex,
    RefinedSoundex,
}

#[derive(Clone, Copy)]
enum Measure {
    Distance(fn(&str, &str) -> usize),
    Similarity(fn(&str, &str) -> f64),
    /// Of the texts with the same code, the last one matches.
    Sound(fn(&str) -> Result<String>),
}

impl Algorithm {
    fn measure(self) -> Measure {
        match self {
            Self::Levenshtein => Measure::Distance(similarity::levenshtein),
            Self::DamerauLevenshtein => Measure::Distance(similarity::damerau_levenshtein),
            Self::NeedlemanWunsch => Measure::Distance(|one, other| -similarity::needleman_wunsch(one, other) as usize),
            Self::Jaro => Measure::Similarity(similarity::caseless_jaro),
            Self::JaroWinkler => Measure::Similarity(similarity::caseless_jaro_winkler),
            Self::PairSimilarity => Measure::Similarity(similarity::letter_pairs),
            Self::Metaphone => Measure::Sound(|text| Ok(similarity::metaphone(text))),
            Self::DoubleMetaphone => Measure::Sound(|text| Ok(similarity::double_metaphone(text).unwrap_or_default())),
            Self::Soundex => Measure::Sound(similarity::soundex),
            Self::RefinedSoundex => Measure::Sound(similarity::refined_soundex),
        }
    }
}

impl Declared for FuzzyMatch {
    const ABOUT: About = About::new("FuzzyMatch", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Search).fills(&[Fill::new("lookup/value", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::LooksUp;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Lookup
    }

    fn trace(&self, flow: &mut Dataflow) {
        let looked_up = Origin::stream(&self.from, &self.lookupfield);
        flow.uses([&self.mainstreamfield]);
        flow.adds_from(&self.outputmatchfield, vec![looked_up.clone()]);
        if self.closervalue {
            flow.adds_from(&self.outputvaluefield, vec![looked_up, Origin::Input(self.mainstreamfield.clone())]);
            for value in &self.values {
                flow.adds_from(
                    value.rename.as_deref().unwrap_or(&value.name),
                    vec![Origin::stream(&self.from, &value.name)],
                );
            }
        }
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.from]
    }
}

impl TaskStep for FuzzyMatch {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let stream = cx.stream(&self.from)?;
        let mut matcher = self.matcher(cx);
        let key = text::string_index(stream.layout(), &cx.resolve(&self.lookupfield))?;
        let source = input.index(&cx.resolve(&self.mainstreamfield))?;
        let formatter = Formatter::new(&input[source], cx.conventions())?;
        let returned = if matcher.separator.is_none() { &self.values[..] } else { &[] };
        let indexes = stream.layout().indexes(returned.iter().map(|value| &value.name))?;
        let renamed = |(value, &index): (&Returned, &usize)| {
            stream.layout()[index].renamed(value.rename.as_ref().unwrap_or(&value.name))
        };
        let others: Layout = returned.iter().zip(&indexes).map(renamed).collect();
        let score = self.score_field(cx);
        let layout = input
            .with([Field::new(cx.resolve(&self.outputmatchfield), Type::String)])
            .with(score.clone())
            .with(others.iter().cloned());
        Ok(Task::new(&layout.clone(), move |io| {
            let mut held = vec![Batch::nulls(&others, 0)];
            let mut pinned = cx.memory().pinned("the rows to match against");
            while let Some(batch) = io.read_from(&stream)? {
                let candidate_bytes = 2 * (batch.column(key).bytes() + batch.len() * size_of::<String>());
                let returned = batch.select(&others, &indexes);
                pinned.grow(candidate_bytes + returned.footprint())?;
                text::strings(batch.column(key)).iter().try_for_each(|text| matcher.add(text.unwrap_or_default()))?;
                held.push(returned);
            }
            let held = Batch::concat(&held);
            let stop = cx.stop().clone();
            io.map_rest(&Map::emitting(&layout.clone(), move |batch, emit| {
                let mut found = Vec::new();
                let mut rejections = Vec::new();
                for (row, value) in batch.column(source).values().enumerate() {
                    stop.check()?;
                    let result = formatter.cow(&value).map(|text| matcher.find(&text)).transpose();
                    let reject = |error| rejections.push(Rejection::new(row, "FuzzyMatch001", error));
                    found.push(result.map_err(reject).ok().flatten().unwrap_or_default());
                }
                let texts = Column::from_values(Type::String, found.iter().map(|found| found.text.as_deref()));
                let scores = score
                    .iter()
                    .map(|field| Column::from_values(field.kind, found.iter().map(|found| found.score.borrowed())));
                let others = held.take(found.iter().map(|found| found.row).collect::<Vec<_>>()).into_columns();
                emit.push_rest(
                    &batch,
                    batch.clone().extended(&layout, [texts].into_iter().chain(scores).chain(others)),
                    rejections,
                );
                Ok(())
            }))
        }))
    }
}

impl FuzzyMatch {
    fn score_field(&self, cx: &Context) -> Option<Field> {
        let name = Some(cx.resolve(&self.outputvaluefield)).filter(|name| self.closervalue && !name.is_empty())?;
        Some(match self.algorithm.measure() {
            Measure::Distance(_) => Field::new(name, Type::Integer).with_size(10, 0),
            Measure::Similarity(_) => Field::new(name, Type::Number),
            Measure::Sound(_) => Field::new(name, Type::String),
        })
    }

    fn matcher(&self, cx: &Context) -> Matcher {
        let measure = self.algorithm.measure();
        let bound = |text: &str, usual: i32| match measure {
            Measure::Distance(_) => cx.resolve(text).parse().unwrap_or(usual).into(),
            _ => cx.resolve(text).trim().parse().unwrap_or(f64::from(usual.min(1))),
        };
        let gives_all = !self.closervalue && !matches!(measure, Measure::Sound(_));
        Matcher {
            measure,
            case_sensitive: self.case_sensitive,
            accepted: bound(&self.least, 0)..=bound(&self.most, 5),
            separator: gives_all.then(|| cx.resolve(&self.separator)),
            candidates: Vec::new(),
        }
    }
}

struct Matcher {
    measure: Measure,
    case_sensitive: bool,
    accepted: std::ops::RangeInclusive<f64>,
    /// None when only one match is wanted.
    separator: Option<String>,
    /// Each text, and the form of it that is compared.
    candidates: Vec<(String, String)>,
}

#[derive(Default)]
struct Found {
    text: Option<String>,
    score: Value<'static>,
    row: Option<u32>,
}

impl Matcher {
    fn form(&self, text: &str) -> Result<String> {
        match self.measure {
            Measure::Sound(code) => code(text),
            Measure::Distance(_) if !self.case_sensitive => Ok(text.to_lowercase()),
            _ => Ok(text.into()),
        }
    }

    fn add(&mut self, text: &str) -> Result<()> {
        self.form(text).map(|form| self.candidates.push((text.into(), form)))
    }

    fn find(&self, text: &str) -> Result<Found> {
        let form = self.form(text)?;
        let forms = self.candidates.iter().map(|(_, form)| form).enumerate();
        let scores = |score: &dyn Fn(&str) -> f64| {
            forms
                .clone()
                .map(|(row, other)| (row, score(other)))
                .filter(|(_, score)| self.accepted.contains(score))
                .collect()
        };
        let matches: Vec<(usize, f64)> = match self.measure {
            Measure::Distance(distance) => scores(&|other| distance(other, &form) as f64),
            Measure::Similarity(similarity) => scores(&|other| similarity(other, &form)),
            Measure::Sound(_) => {
                forms.clone().filter(|(_, other)| **other == form).map(|(row, _)| (row, 0.0)).collect()
            }
        };
        if let Some(separator) = &self.separator {
            let texts: Vec<_> = matches.iter().map(|(row, _)| self.candidates[*row].0.as_str()).collect();
            return Ok(Found { text: (!texts.is_empty()).then(|| texts.join(separator)), ..Found::default() });
        }
        let closest = self.closest(matches.into_iter(), form);
        Ok(closest
            .map(|(row, score)| Found { text: Some(self.candidates[row].0.clone()), score, row: Some(row as u32) })
            .unwrap_or_default())
    }

    fn closest(&self, matches: impl Iterator<Item = (usize, f64)>, form: String) -> Option<(usize, Value<'static>)> {
        match self.measure {
            Measure::Distance(_) => matches
                .min_by_key(|(_, distance)| *distance as i64)
                .map(|(row, distance)| (row, (distance as i64).into())),
            Measure::Similarity(_) => {
                let alike = matches.filter(|(row, score)| *score > 0.0 || self.candidates[*row].1 == form);
                alike.min_by(|one, other| other.1.total_cmp(&one.1)).map(|(row, score)| (row, score.into()))
            }
            Measure::Sound(_) => matches.last().map(|(row, _)| (row, form.into())),
        }
    }
}
