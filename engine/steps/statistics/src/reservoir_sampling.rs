use samovar_runtime::prelude::*;

/// Picks a number of rows at random. The same seed picks the same rows as in Kettle.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReservoirSampling {
    /// How many rows; 0 passes all, and a negative number none.
    #[serde(rename = "reservoir_sampling/sample_size")]
    #[schemars(extend("start" = "100"))]
    size: String,
    /// The seed of the random numbers.
    #[serde(rename = "reservoir_sampling/seed")]
    #[schemars(extend("start" = "1"))]
    seed: String,
}

impl Declared for ReservoirSampling {
    const ABOUT: About = About::new("ReservoirSampling", Category::Statistics);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }
}

impl TaskStep for ReservoirSampling {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let size = match cx.resolve_number("the sample size", &self.size)?.unwrap_or(100) {
            0 => return Ok(Map::new(input, Ok).into()),
            size => size.max(0) as usize,
        };
        let mut random = JavaRandom::new(cx.resolve_number("the seed", &self.seed)?.unwrap_or(1));
        (0..100).for_each(|_| _ = random.fraction());
        Ok(Task::new(input, move |io| {
            let mut sample = Vec::new();
            let mut seen = 0.0;
            let mut pinned = cx.memory().pinned("the sample");
            while let Some(batch) = io.read()? {
                let row_bytes = batch.bytes() / batch.len().max(1) + (batch.layout().len() + 1) * size_of::<Value>();
                pinned.grow(batch.len().min(size - sample.len()) * row_bytes)?;
                for row in batch.rows() {
                    if sample.len() < size {
                        sample.push(row.to_vec());
                    } else if random.fraction() < size as f64 / seen {
                        sample[(size as f64 * random.fraction()) as usize] = row.to_vec();
                    }
                    seen += 1.0;
                }
            }
            sample.into_iter().try_for_each(|row| io.push_row(row))
        }))
    }
}

/// The generator that the documentation of `java.util.Random` specifies.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - count)
    }

    fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_seed_gives_javas_numbers() {
        assert_eq!(super::JavaRandom::new(42).fraction(), 0.7275636800328681);
    }
}
