//! The timer in a job's own Start entry, as schedules.

use samovar_document::Document;
use samovar_runtime::{StartTimer, Timer};

use super::NewSchedule;
use crate::RepoPath;

/// None unless the Start entry repeats.
pub(crate) fn timers_of(path: &RepoPath, document: &Document) -> Vec<NewSchedule> {
    let Some(start) = StartTimer::of(document).filter(|start| start.repeat) else { return Vec::new() };
    let on = |days: &str| {
        let cron = Some(format!("0 {} {} {days}", start.minutes.max(0), start.hour.max(0)));
        NewSchedule { cron, ..NewSchedule::of(path.clone()) }
    };
    let every = |seconds: i64| NewSchedule { every_seconds: Some(seconds.max(1)), ..NewSchedule::of(path.clone()) };
    match start.timer {
        Timer::None => vec![every(1)],
        Timer::Interval => vec![every(start.interval().try_into().unwrap_or(i64::MAX))],
        Timer::Daily => vec![on("* * ?")],
        Timer::Weekly => vec![on(&format!("? * {}", i32::from(start.week_day.max(0)) + 1))],
        // A month that is too short for the day fires on its last.
        Timer::Monthly => match start.day_of_month.max(0) {
            31.. => vec![on("L * ?")],
            day @ 29.. => vec![on(&format!("{day} 1,3-12 ?")), on("L 2 ?")],
            day => vec![on(&format!("{day} * ?"))],
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_timer_becomes_its_schedules() {
        let timers = |settings: &str| {
            let entry = format!("<type>SPECIAL</type><start>Y</start><hour>7</hour><minutes>5</minutes>{settings}");
            let job =
                Document::parse(format!("<job><entries><entry>{entry}</entry></entries></job>").as_bytes()).unwrap();
            let timers = timers_of(&RepoPath::root(), &job).into_iter();
            timers.map(|timer| timer.cron.unwrap_or(format!("{:?}", timer.every_seconds))).collect::<Vec<_>>()
        };
        let repeating = |kind, rest| timers(&format!("<repeat>Y</repeat><schedulerType>{kind}</schedulerType>{rest}"));
        assert!(timers("<schedulerType>2</schedulerType>").is_empty());
        assert_eq!(
            repeating(1, "<intervalMinutes>1</intervalMinutes><intervalSeconds>2</intervalSeconds>"),
            ["Some(62)"]
        );
        assert_eq!(repeating(3, "<weekDay>1</weekDay>"), ["0 5 7 ? * 2"]);
        assert_eq!(repeating(4, "<DayOfMonth>30</DayOfMonth>"), ["0 5 7 30 1,3-12 ?", "0 5 7 L 2 ?"]);
    }
}
