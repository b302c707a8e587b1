//! Every seed, and a few seeded mutations of each. An input that once broke a parser is kept as a seed.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use rand::{Rng, SeedableRng, rngs::StdRng};
use samovar_fuzz::TARGETS;

const MUTATIONS: usize = 20;

/// A step's thread catches its own panic, so they are counted here.
static PANICS: AtomicUsize = AtomicUsize::new(0);

fn mutated(seed: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut place = || random.random_range(0..=seed.len());
    let cut = place();
    let from = place();
    let resume = (cut + place() % 8).min(seed.len());
    let to = (from + place() % 16).min(seed.len());
    [&seed[..cut], &seed[from..to], &seed[resume..]].concat()
}

#[test]
fn no_seed_or_mutation_makes_a_parser_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANICS.fetch_add(1, Ordering::Relaxed);
        report(panic);
    }));
    for (name, target) in TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
        for file in std::fs::read_dir(folder).unwrap() {
            let seed = std::fs::read(file.unwrap().path()).unwrap();
            let mut random = StdRng::seed_from_u64(1);
            for input in (0..MUTATIONS).map(|_| mutated(&seed, &mut random)).chain([seed.clone()]) {
                _ = std::panic::catch_unwind(|| target(&input));
                assert_eq!(PANICS.load(Ordering::Relaxed), 0, "{name}: {}", input.escape_ascii());
            }
        }
    }
}
