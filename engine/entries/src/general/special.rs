use std::time::Duration;

use samovar_runtime::{
    Role, StartTimer, Timer,
    prelude::*,
    values::jiff::{Timestamp, ZonedDateTime, civil::Date},
};

/// Start, where a job begins, at once or on a timer; or Dummy, which repeats the previous true or false.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Special {
    /// This is Start, not Dummy.
    start: bool,
    #[serde(rename = ".")]
    schedule: StartTimer,
}

impl Declared for Special {
    const ABOUT: About = About::new("SPECIAL", Category::General).role(Role::Start);
    const FORM: Form = Form::new()
        .icon(Icon::Play)
        .start(&[("dummy", "Y")])
        .variants(&[("start", &[("start", "Y"), ("dummy", "N")]), ("dummy", &[])]);
    const NO_EFFECT: &[&str] = &["dummy"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Special {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if !self.start {
            return Ok(outcome.success);
        }
        let wait = self.wait(&Timestamp::now().to_zoned_datetime(cx.conventions().zone.clone()))?;
        if !wait.is_zero() && !cx.skips_start_timer() {
            cx.log().basic(format_args!("Sleeping: {} minutes (sleep time={})", wait.as_secs() / 60, wait.as_millis()));
            cx.stop().sleep(wait)?;
        }
        Ok(true)
    }

    fn evaluates(&self) -> bool {
        false
    }

    fn repeats(&self) -> bool {
        self.schedule.repeat
    }
}

impl Special {
    fn wait(&self, now: &ZonedDateTime) -> Result<Duration> {
        match self.schedule.timer {
            Timer::None => return Ok(Duration::ZERO),
            Timer::Interval => return Ok(Duration::from_secs(self.schedule.interval())),
            _ => {}
        }
        let days = std::iter::successors(Some(now.date()), |day| day.tomorrow().ok()).take(63);
        let time_on = |day: Date| {
            now.with()
                .date(day)
                .hour(self.schedule.hour)
                .minute(self.schedule.minutes)
                .second(0)
                .subsec_nanosecond(0)
                .build()
                .ok()
        };
        let next = days.filter(|&day| self.fires_on(day)).filter_map(time_on).find(|time| time > now);
        let next = next.ok_or_else(|| Error::new("the timer names a day or a time that does not exist"))?;
        Ok(next.duration_since(now).unsigned_abs())
    }

    fn fires_on(&self, day: Date) -> bool {
        match self.schedule.timer {
            Timer::Weekly => day.weekday().to_sunday_zero_offset() == self.schedule.week_day,
            Timer::Monthly => day.day() == self.schedule.day_of_month.min(day.days_in_month()),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timer_waits_for_its_next_time() {
        let tuesday_noon: ZonedDateTime = "2026-02-24T12:00[Asia/Shanghai]".parse().unwrap();
        let hours = |schedule| Special { start: true, schedule }.wait(&tuesday_noon).unwrap().as_secs() / 3600;
        assert_eq!(hours(StartTimer { timer: Timer::Daily, hour: 12, ..StartTimer::default() }), 24);
        assert_eq!(hours(StartTimer { timer: Timer::Daily, hour: 23, ..StartTimer::default() }), 11);
        assert_eq!(hours(StartTimer { timer: Timer::Weekly, week_day: 1, hour: 12, ..StartTimer::default() }), 6 * 24);
        assert_eq!(
            hours(StartTimer { timer: Timer::Monthly, day_of_month: 31, hour: 12, ..StartTimer::default() }),
            4 * 24
        );
        let schedule = StartTimer { timer: Timer::Daily, hour: 25, ..StartTimer::default() };
        assert!(Special { start: true, schedule }.wait(&tuesday_noon).is_err());
    }
}
