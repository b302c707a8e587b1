//! The functions that a calculation can use.

use samovar_runtime::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Function {
    /// Null.
    #[default]
    #[serde(rename = "-")]
    None,
    /// The text in place of field A.
    Constant,
    /// A copy of A.
    CopyField,
    /// A + B
    Add,
    /// A - B
    Subtract,
    /// A * B
    Multiply,
    /// A / B
    Divide,
    /// A * A
    Square,
    /// The square root of A.
    SquareRoot,
    /// 100 * A / B
    #[serde(rename = "PERCENT_1")]
    Percent,
    /// A - A * B / 100
    #[serde(rename = "PERCENT_2")]
    MinusPercent,
    /// A + A * B / 100
    #[serde(rename = "PERCENT_3")]
    PlusPercent,
    /// A + B * C
    #[serde(rename = "COMBINATION_1")]
    AddProduct,
    /// The square root of A * A + B * B.
    #[serde(rename = "COMBINATION_2")]
    Hypotenuse,
    /// A + B + C
    Add3,
    /// The remainder of A / B.
    Remainder,
    /// A without its sign.
    Abs,
    /// A as a whole number, a half upwards.
    #[serde(rename = "ROUND_1")]
    Round,
    /// A to B decimals, a half upwards.
    #[serde(rename = "ROUND_2")]
    RoundTo,
    /// A as a whole number, a half away from zero.
    #[serde(rename = "ROUND_STD_1")]
    RoundStd,
    /// A to B decimals, a half away from zero.
    #[serde(rename = "ROUND_STD_2")]
    RoundStdTo,
    /// A as a whole number, by Java's rounding mode number B.
    #[serde(rename = "ROUND_CUSTOM_1")]
    RoundCustom,
    /// A to B decimals, by Java's rounding mode number C.
    #[serde(rename = "ROUND_CUSTOM_2")]
    RoundCustomTo,
    /// A rounded up.
    Ceil,
    /// A rounded down.
    Floor,
    /// A, or B when A is null.
    Nvl,
    /// The date A and B months.
    AddMonths,
    /// The date A and B days.
    AddDays,
    /// The date A and B hours.
    AddHours,
    /// The date A and B minutes.
    AddMinutes,
    /// The date A and B seconds.
    AddSeconds,
    /// The date A and the time B, whose format is C or else `HH:mm:ss`.
    AddTimeToDate,
    /// The start of A's day.
    RemoveTimeFromDate,
    /// The year of A.
    YearOfDate,
    /// The quarter of A.
    QuarterOfDate,
    /// The month of A.
    MonthOfDate,
    /// A's day in its year.
    DayOfYear,
    /// A's day in its month.
    DayOfMonth,
    /// A's day in its week; Sunday is 1.
    DayOfWeek,
    /// A's week by the locale's rule.
    WeekOfYear,
    /// A's ISO week.
    WeekOfYearIso8601,
    /// The year of A's ISO week.
    YearOfDateIso8601,
    /// The hour of A.
    HourOfDay,
    /// The minute of A.
    MinuteOfHour,
    /// The second of A.
    SecondOfMinute,
    /// Whole days from B to A.
    DateDiff,
    /// Whole hours from B to A.
    DateDiffHr,
    /// Whole minutes from B to A.
    DateDiffMn,
    /// Whole seconds from B to A.
    DateDiffSec,
    /// Milliseconds from B to A.
    DateDiffMsec,
    /// Mondays to Fridays from B to A, both included.
    DateWorkingDiff,
    /// A with a capital for each word.
    InitCap,
    /// A in capitals.
    UpperCase,
    /// A in small letters.
    LowerCase,
    /// A escaped for XML.
    MaskXml,
    /// A with XML's entities read.
    UnescapeXml,
    /// A in a CDATA section.
    UseCdata,
    /// A escaped for HTML.
    EscapeHtml,
    /// A with HTML's entities read.
    UnescapeHtml,
    /// A with its single quotes doubled.
    EscapeSql,
    /// A without carriage returns.
    RemoveCr,
    /// A without line feeds.
    RemoveLf,
    /// A without either.
    RemoveCrlf,
    /// A without tabs.
    RemoveTab,
    /// The digits of A.
    GetOnlyDigits,
    /// A without digits.
    RemoveDigits,
    /// The length of A; 0 for null.
    StringLen,
    /// A with its variables replaced.
    SubstituteVariable,
    /// Two hex digits for each character of A.
    ByteToHexEncode,
    /// A character for each two hex digits of A.
    HexToByteDecode,
    /// Four hex digits for each character of A.
    CharToHexEncode,
    /// A character for each four hex digits of A.
    HexToCharDecode,
    /// The edits between A and B.
    LevenshteinDistance,
    /// The edits between A and B, where a swap is one.
    DamerauLevenshtein,
    /// The Needleman-Wunsch score of A and B.
    NeedlemanWunsh,
    /// The Jaro similarity of A and B.
    Jaro,
    /// The Jaro-Winkler similarity of A and B.
    JaroWinkler,
    /// The Soundex code of A.
    Soundex,
    /// The refined Soundex code of A.
    RefinedSoundex,
    /// The Metaphone code of A.
    Metaphone,
    /// The double Metaphone code of A.
    DoubleMetaphone,
    /// Whether A is well-formed XML.
    CheckXmlWellFormed,
    /// Whether the file named A is well-formed XML.
    CheckXmlFileWellFormed,
    /// The CRC-32 of the file named A.
    Crc32,
    /// The Adler-32 of the file named A.
    Adler32,
    /// The MD5 of the file named A.
    Md5,
    /// The SHA-1 of the file named A.
    Sha1,
    /// A guess at the encoding of the file named A.
    GetFileEncoding,
    /// The bytes of the file named A.
    LoadFileContentBinary,
}

impl Function {
    /// The type of a result whose calculation states none.
    pub fn default_type(self) -> Type {
        use Function::*;
        match self {
            None | CopyField | Nvl => Type::None,
            Add | Subtract | Multiply | Divide | Square | SquareRoot | Percent | MinusPercent | PlusPercent
            | AddProduct | Hypotenuse | Add3 | Remainder | RoundTo | RoundStdTo | RoundCustom | RoundCustomTo
            | Jaro | JaroWinkler => Type::Number,
            Abs | Round | RoundStd | Ceil | Floor | YearOfDate | QuarterOfDate | MonthOfDate | DayOfYear
            | DayOfMonth | DayOfWeek | WeekOfYear | WeekOfYearIso8601 | YearOfDateIso8601 | HourOfDay
            | MinuteOfHour | SecondOfMinute | DateDiff | DateDiffHr | DateDiffMn | DateDiffSec | DateDiffMsec
            | DateWorkingDiff | StringLen | LevenshteinDistance | DamerauLevenshtein | NeedlemanWunsh | Crc32
            | Adler32 => Type::Integer,
            AddMonths | AddDays | AddHours | AddMinutes | AddSeconds | AddTimeToDate | RemoveTimeFromDate => Type::Date,
            CheckXmlWellFormed | CheckXmlFileWellFormed => Type::Boolean,
            LoadFileContentBinary => Type::Binary,
            _ => Type::String,
        }
    }
}
