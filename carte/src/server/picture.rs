//! A document's graph as a PNG: a box for each step or entry, coloured by its state. It has no names, for want of a font.

use samovar_runtime::{
    Error, Progress, Result, State,
    document::{Document, Follow},
};

type Point = (i32, i32);
type Colour = [u8; 3];

const BOX: i32 = 32;
const MARGIN: i32 = 16;
const MAX_SIDE: i32 = 3000;
const GREY: Colour = [150, 155, 165];
const BLUE: Colour = [50, 110, 220];
const GREEN: Colour = [40, 150, 90];
const RED: Colour = [210, 55, 55];

struct Canvas {
    width: i32,
    pixels: Vec<Colour>,
}

pub(super) fn draw(document: &Document, progress: Option<Progress>) -> Result<Vec<u8>> {
    let graph = document.transformation();
    let job = document.job();
    let places: Vec<_> = graph
        .steps
        .iter()
        .map(|it| (it.name, it.position))
        .chain(job.entries.iter().map(|it| (it.name, it.position)))
        .collect();
    let corner = places.iter().fold((i32::MAX, i32::MAX), |(left, top), (_, (x, y))| (left.min(*x), top.min(*y)));
    let centre = |(x, y): Point| {
        [x.saturating_sub(corner.0), y.saturating_sub(corner.1)].map(|it| it.min(MAX_SIDE) + MARGIN + BOX / 2).into()
    };
    let centres: Vec<Point> = places.iter().map(|(_, place)| centre(*place)).collect();
    let side = |of: fn(&Point) -> i32| centres.iter().map(of).max().unwrap_or(0) + MARGIN + BOX / 2;
    let width = side(|it| it.0);
    let height = side(|it| it.1);
    let mut canvas = Canvas { width, pixels: vec![[255; 3]; (width * height) as usize] };
    graph.hops.iter().filter(|hop| hop.enabled).for_each(|hop| canvas.hop(centres[hop.from], centres[hop.to], GREY));
    for hop in job.hops.iter().filter(|hop| hop.enabled) {
        canvas.hop(centres[hop.from], centres[hop.to], if hop.follow == Follow::OnFalse { RED } else { GREY });
    }
    for ((name, _), centre) in places.iter().zip(centres) {
        canvas.square(centre, BOX, progress.as_ref().and_then(|progress| colour_of(name, progress)).unwrap_or(GREY));
    }
    canvas.encode(height).map_err(Error::new)
}

fn colour_of(name: &str, progress: &Progress) -> Option<Colour> {
    let states = progress.steps.iter().filter(|step| step.name == name).map(|step| step.state);
    let worst = [(State::Failed, RED), (State::Running, BLUE), (State::Finished, GREEN)]
        .into_iter()
        .find(|(state, _)| states.clone().any(|it| it == *state));
    let entry = progress.entries.iter().rfind(|entry| entry.name == name);
    worst
        .map(|(_, colour)| colour)
        .or(entry.map(|entry| entry.result.map_or(BLUE, |is_true| if is_true { GREEN } else { RED })))
}

impl Canvas {
    fn square(&mut self, (x, y): Point, side: i32, colour: Colour) {
        for row in y - side / 2..y + side / 2 {
            self.pixels[(row * self.width + x - side / 2) as usize..][..side as usize].fill(colour);
        }
    }

    /// It thickens towards its target.
    fn hop(&mut self, from: Point, to: Point, colour: Colour) {
        let length = (to.0 - from.0).abs().max((to.1 - from.1).abs());
        for step in 0..length {
            let point = (from.0 + (to.0 - from.0) * step / length, from.1 + (to.1 - from.1) * step / length);
            self.square(point, if length - step < BOX { 6 } else { 2 }, colour);
        }
    }

    fn encode(&self, height: i32) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish().map(|()| bytes)
    }
}
