//! A cron expression in words. One that has no plain wording is shown as it is.

use crate::language::{Language, Say};

const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

struct Words {
    language: Language,
    /// 1 in Quartz, and 0 in crontab.
    sunday: usize,
    /// A calendar decides on which days it fires, so they are not "every day".
    has_calendar: bool,
}

pub(super) fn in_words(expression: &str, has_calendar: bool, language: Language) -> String {
    let upper = expression.to_uppercase();
    let mut fields: Vec<&str> = upper.split_whitespace().map(|field| if field == "?" { "*" } else { field }).collect();
    let words = Words { language, sunday: usize::from(fields.len() > 5), has_calendar };
    if fields.len() == 5 {
        fields.insert(0, "0");
    }
    let Some(mut text) = words.sentence(&fields) else { return expression.into() };
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

impl Words {
    fn say(&self, key: &str, a: impl ToString, b: impl ToString) -> String {
        self.language.say(&format!("words-{key}"), &[("a", &a), ("b", &b)])
    }

    fn sentence(&self, fields: &[&str]) -> Option<String> {
        let ([second, minute, hour, day, month, weekday] | [second, minute, hour, day, month, weekday, "*"]) = *fields
        else {
            return None;
        };
        let (mut text, is_fixed) = self.times(second, minute, hour)?;
        match (day, weekday) {
            ("*", "*") if is_fixed && !self.has_calendar => text = self.say("daily", text, ""),
            ("*", "*") => {}
            (day, "*") => text = self.say("on", text, self.days(day)?),
            ("*", weekday) => text = self.say("on", text, self.weekdays(weekday)?),
            _ => return None,
        }
        let name = |text: &str| Some(self.say(&format!("month-{}", number(text, &MONTHS, 1)? + 1), "", ""));
        Some(if month == "*" { text } else { self.say("in", text, self.list(month, name)?) })
    }

    /// With whether they are fixed times of the day.
    fn times(&self, second: &str, minute: &str, hour: &str) -> Option<(String, bool)> {
        let every = |unit: &str, field: &str| match field.strip_prefix("*/").or(field.strip_prefix("0/")) {
            Some("1") => Some(self.say(&format!("each-{unit}"), "", "")),
            Some(step) => Some(self.say(&format!("every-{unit}"), step.parse::<u8>().ok()?, "")),
            None => (field == "*").then(|| self.say(&format!("each-{unit}"), "", "")),
        };
        let plain = |text: &str| text.parse::<u8>().ok().map(|number| number.to_string());
        let beat = match (second.parse::<u8>(), minute.parse::<u8>()) {
            (Ok(second), Ok(minute)) if every("hour", hour).is_none() && !hour.contains('-') => {
                let seconds = if second == 0 { String::new() } else { format!(":{second:02}") };
                let clock = |hour: &str| Some(format!("{:02}:{minute:02}{seconds}", hour.parse::<u8>().ok()?));
                return Some((self.say("at", self.list(hour, clock)?, ""), true));
            }
            (Ok(0), Ok(minute)) => self.say("at-minute", every("hour", hour).or(every("hour", "*"))?, minute),
            (Ok(0), _) => every("minute", minute)
                .or_else(|| Some(self.say("at-minute", every("hour", "*")?, self.list(minute, plain)?)))?,
            _ if minute == "*" => every("second", second)?,
            _ => return None,
        };
        let is_said = hour == "*" || (minute.parse::<u8>().is_ok() && every("hour", hour).is_some());
        Some((if is_said { beat } else { self.say("during", beat, self.list(hour, plain)?) }, false))
    }

    fn days(&self, field: &str) -> Option<String> {
        Some(match (field, field.strip_suffix('W')) {
            ("L", _) => self.say("last-day", "", ""),
            ("LW", _) => self.say("last-weekday", "", ""),
            (_, Some(day)) => self.say("nearest-weekday", day, ""),
            _ => self.say("days", self.list(field, |day| Some(day.parse::<u8>().ok()?.to_string()))?, ""),
        })
    }

    fn weekdays(&self, field: &str) -> Option<String> {
        let name = |text: &str| Some(self.say(&format!("day-{}", number(text, &WEEKDAYS, self.sunday)? % 7), "", ""));
        Some(match (field.split_once('#'), field.strip_suffix('L')) {
            (Some((day, nth)), _) => self.say("nth", name(day)?, nth),
            (_, Some(day)) => self.say("last", name(day)?, ""),
            _ => self.say("weekdays", self.list(field, name)?, ""),
        })
    }

    fn list(&self, field: &str, name: impl Fn(&str) -> Option<String>) -> Option<String> {
        let item = |item: &str| match item.split_once('-') {
            Some((first, last)) => Some(self.say("range", name(first)?, name(last)?)),
            None => name(item),
        };
        field
            .split(',')
            .map(item)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .reduce(|list, item| self.say("and", list, item))
    }
}

/// From 0.
fn number(text: &str, names: &[&str], first: usize) -> Option<usize> {
    names.iter().position(|name| *name == text).or_else(|| text.parse::<usize>().ok()?.checked_sub(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_expressions_read_well_in_both_languages() {
        let cases = [
            ("0/2 * * * * ?", "Every 2 seconds", "每 2 秒"),
            ("0 0 2 * * ?", "At 02:00 every day", "每天 02:00"),
            ("0 9 * * 1-5", "At 09:00, on Monday to Friday", "每周一至周五 09:00"),
            ("0 0/5 8-18 ? * 2", "Every 5 minutes, in the hours 8 to 18, on Monday", "每周一 8至18 点每 5 分钟"),
            (
                "0 30 23 L 3,6 ?",
                "At 23:30, on the last day of the month, in March, June",
                "3月、6月 每月最后一天 23:30",
            ),
            ("7 3/9 * * * ?", "7 3/9 * * * ?", "7 3/9 * * * ?"),
        ];
        for (expression, english, chinese) in cases {
            assert_eq!(
                [Language::English, Language::Chinese].map(|it| in_words(expression, false, it)),
                [english, chinese]
            );
        }
    }
}
