//! How cells look, and Kettle's options for that.

use samovar_runtime::prelude::*;

/// What a style changes of the one that it is based on.
#[derive(Clone, Default, PartialEq)]
pub struct Look {
    /// One of Excel's formats for numbers and dates.
    pub format: Option<String>,
    pub font: Option<Font>,
    /// An index in Excel's palette.
    pub fill: Option<u8>,
    /// Excel's codes for the horizontal alignment and the rotation.
    pub placing: Option<(u8, u8)>,
}

#[derive(Clone, PartialEq)]
pub struct Font {
    pub name: &'static str,
    pub points: u16,
    pub is_bold: bool,
    pub is_italic: bool,
    /// Excel's code.
    pub underline: u8,
    pub colour: Option<u8>,
}

impl Font {
    pub const PLAIN: Self =
        Self { name: "Arial", points: 10, is_bold: false, is_italic: false, underline: 0, colour: None };
    pub const LINK: Self = Self { underline: 1, colour: Some(12), ..Self::PLAIN };
}

/// Kettle's names for the colours of Excel's palette.
const COLOURS: &str = "black=8 white=9 red=10 bright_green=11 blue=12 yellow=13 pink=14 turquoise=15 dark_red=16 \
    green=17 dark_blue=18 dark_yellow=19 violet=20 teal=21 grey_25pct=22 grey_50pct=23 periwinklepct=24 plum=61 \
    ivory=26 light_turquoise=41 dark_purple=28 coral=29 ocean_blue=30 ice_blue=31 turqoise=35 sky_blue=40 \
    light_green=42 very_light_yellow=43 pale_blue=44 rose=45 lavender=46 tan=47 light_blue=48 aqua=49 lime=50 gold=51 \
    light_orange=52 orange=53 blue_grey=54 grey_40pct=55 dark_teal=56 sea_green=57 dark_green=58 olive_green=59 \
    brown=60 grey_80pct=63";
/// Each is Excel's number for it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Underline {
    #[serde(rename = "single")]
    Single = 1,
    #[serde(rename = "double")]
    Double = 2,
    #[serde(rename = "single_accounting")]
    SingleAccounting = 33,
    #[serde(rename = "double_accounting")]
    DoubleAccounting = 34,
    #[default]
    #[serde(rename = "no", other)]
    None = 0,
}

/// Each is Excel's number for it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Alignment {
    #[serde(rename = "left")]
    Left = 1,
    #[serde(rename = "center")]
    Center = 2,
    #[serde(rename = "right")]
    Right = 3,
    #[serde(rename = "fill")]
    Fill = 4,
    #[serde(rename = "justify")]
    Justify = 5,
    #[default]
    #[serde(rename = "general", other)]
    General = 0,
}

/// Each is Excel's number for it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Rotation {
    #[serde(rename = "plus_45")]
    Up45 = 45,
    #[serde(rename = "plus_90")]
    Up90 = 90,
    #[serde(rename = "minus_45")]
    Down45 = 135,
    #[serde(rename = "minus_90")]
    Down90 = 180,
    #[serde(rename = "vertical", alias = "stacked")]
    Vertical = 255,
    #[default]
    #[serde(rename = "horizontal", other)]
    Horizontal = 0,
}

fn code(table: &str, name: &str) -> Option<u8> {
    table
        .split(' ')
        .filter_map(|pair| pair.split_once('='))
        .find(|(known, _)| known.eq_ignore_ascii_case(name))?
        .1
        .parse()
        .ok()
}

/// Colours go by Kettle's names for them, such as `dark_blue`; fonts are `arial`, `courier`, `tahoma` or `times`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::Style))]
pub struct Customs {
    /// The header's font, such as `arial`.
    header_font_name: String,
    /// The size of the header's font, in points.
    header_font_size: String,
    /// The header is bold.
    header_font_bold: bool,
    /// The header is in italics.
    header_font_italic: bool,
    /// `no`, `single`, `double`, `single_accounting` or `double_accounting`.
    #[schemars(extend("start" = "no"))]
    header_font_underline: Underline,
    /// `horizontal`, `vertical`, `stacked`, `plus_45`, `plus_90`, `minus_45` or `minus_90`.
    #[schemars(extend("start" = "horizontal"))]
    header_font_orientation: Rotation,
    /// The colour of the header's text, by name.
    header_font_color: String,
    /// The colour behind it.
    header_background_color: String,
    /// In twentieths of a point.
    header_row_height: String,
    /// `general`, `left`, `center`, `right`, `fill` or `justify`.
    #[schemars(extend("start" = "general"))]
    header_alignment: Alignment,
    /// A picture above the header. Not supported.
    pub header_image: String,
    /// The font of the other rows.
    row_font_name: String,
    /// The size of the rows' font, in points.
    row_font_size: String,
    /// The colour of their text, by name.
    row_font_color: String,
    /// The colour behind it.
    row_background_color: String,
}

impl Customs {
    pub fn header(&self, cx: &Context) -> Look {
        let font = Font {
            is_bold: self.header_font_bold,
            is_italic: self.header_font_italic,
            underline: self.header_font_underline as u8,
            ..font(&self.header_font_name, &cx.resolve(&self.header_font_size), &self.header_font_color)
        };
        Look {
            format: None,
            font: Some(font),
            fill: code(COLOURS, &self.header_background_color),
            placing: Some((self.header_alignment as u8, self.header_font_orientation as u8)),
        }
    }

    /// None for Kettle's usual height.
    pub fn header_height(&self, cx: &Context) -> Option<u16> {
        cx.resolve(&self.header_row_height).parse().ok().filter(|height| ![0, 255].contains(height))
    }

    pub fn row(&self, cx: &Context) -> Look {
        let font = font(&self.row_font_name, &cx.resolve(&self.row_font_size), &self.row_font_color);
        Look { font: Some(font), fill: code(COLOURS, &self.row_background_color), ..Look::default() }
    }
}

fn font(name: &str, size: &str, colour: &str) -> Font {
    let name = match name {
        "courier" => "Courier New",
        "tahoma" => "Tahoma",
        "times" => "Times New Roman",
        _ => "Arial",
    };
    Font { name, points: size.parse().unwrap_or(10).clamp(1, 409), colour: code(COLOURS, colour), ..Font::PLAIN }
}

/// A Java pattern as Excel spells it.
pub fn excel_format(pattern: &str, is_date: bool) -> String {
    let plain = |part: &str| match is_date {
        true => part.replace('S', "0").replace("EEEE", "dddd").replace("EEE", "ddd").replace('a', "AM/PM"),
        false => part.replace("E0", "E+0"),
    };
    pattern
        .split('\'')
        .enumerate()
        .map(|(place, part)| if place % 2 == 0 { plain(part) } else { format!("\"{part}\"") })
        .collect()
}
