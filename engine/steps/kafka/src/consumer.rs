use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use samovar_operators::called::adopt;
use samovar_runtime::{CallTags, Outlet, Reference, Role, Source, document::Kind, prelude::*};

use crate::{
    brokers::Brokers,
    fetch::End,
    group::{Member, Standing},
    record_fields::{OutputField, RecordFields},
    subscription::{Received, Subscription},
};

/// The longest wait for records, after which the step looks at the clock and at the group again.
const POLL_TIME: Duration = Duration::from_millis(250);
/// A batch that has this much ends early.
const MAX_BATCH_BYTES: usize = 64 << 20;
const READ_OPTIONS: [&str; 6] = [
    "auto.offset.reset",
    "client.id",
    "default.api.timeout.ms",
    "heartbeat.interval.ms",
    "max.poll.interval.ms",
    "session.timeout.ms",
];
/// Offsets are always committed after a batch, and requests have sizes of their own.
const TUNING_OPTIONS: [&str; 8] = [
    "auto.commit.interval.ms",
    "enable.auto.commit",
    "fetch.max.bytes",
    "fetch.max.wait.ms",
    "fetch.min.bytes",
    "max.partition.fetch.bytes",
    "max.poll.records",
    "request.timeout.ms",
];

/// Reads topics as a member of a consumer group, and runs a sub-transformation for each batch of records, until it is
/// stopped. The group's offsets are committed after each batch that succeeds.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KafkaConsumer {
    #[serde(rename = ".")]
    brokers: Brokers,
    /// The topics.
    #[serde(rename = "topic")]
    topics: Vec<String>,
    /// The consumer group.
    consumer_group: String,
    /// The sub-transformation's file. It starts with Get records from stream, which gives the fields `key`, `message`,
    /// `topic`, `partition`, `offset` and `timestamp`.
    #[schemars(extend("control" = Control::File))]
    transformation_path: String,
    /// The sub-transformation's step whose rows come back. Without it this step gives no rows.
    #[serde(rename = "SUB_STEP")]
    sub_step: String,
    /// A batch ends after so many records; 0 for no limit.
    #[schemars(extend("start" = "1000"))]
    batch_size: String,
    /// A batch ends after so many milliseconds; 0 for no limit.
    #[schemars(extend("start" = "1000"))]
    batch_duration: String,
    #[serde(rename = "OutputField")]
    #[schemars(skip)]
    output_fields: Vec<OutputField>,
}

impl Declared for KafkaConsumer {
    const ABOUT: About = About::new("KafkaConsumerInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File).start(&[("AUTO_COMMIT", "N")]).call(CallTags {
        extension: "ktr",
        file: "transformationPath",
        folder: "",
        name: "",
        method: "",
    });
    const NO_EFFECT: &[&str] = &["clusterName", "advancedConfig", "AUTO_COMMIT", "PARALLELISM", "prefetchMessageCount"];
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        // It moves the group's offsets, and takes partitions from the other members.
        vec![Effect::Other]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.has_unknown_fields();
    }

    fn unsupported(&self) -> Vec<String> {
        self.brokers.unsupported(|name, value| {
            READ_OPTIONS.contains(&name)
                || TUNING_OPTIONS.contains(&name)
                || (name, value) == ("isolation.level", "read_uncommitted")
        })
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.reference()]
    }
}

pub struct Opened {
    source: Source,
    /// The sub-transformation's steps that give it the records.
    entry_steps: Vec<String>,
    fields: RecordFields,
    limits: Limits,
    subscription: Subscription,
}

/// A batch ends at whichever comes first.
struct Limits {
    records: usize,
    time: Duration,
}

impl ExternalStep for KafkaConsumer {
    type Opened = Opened;

    fn open(&self, cx: &Context) -> Result<Opened> {
        if cx.has_error_hop() {
            return Err(Error::unsupported("an error hop from a Kafka consumer"));
        }
        let source = cx.load(&self.reference())?;
        let entry_steps = entry_steps(&source, cx)?;
        let fields = RecordFields::new(&self.output_fields, cx)?;
        let limits = self.limits(cx)?;
        Ok(Opened { source, entry_steps, fields, limits, subscription: self.subscribe(cx)? })
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, mut opened: Opened, cx: &Context, io: &mut Io) -> Result<()> {
        let outlet = Arc::new(io.output.outlet(None));
        let reading = || "cannot read from Kafka";
        while let Some(records) = next_batch(&mut opened.subscription, &opened.limits, cx).or_explain(reading)? {
            cx.counters().input.add(records.len());
            if self.run_batch(&records, &opened, &outlet, cx)? {
                let committing =
                    || "the last batch has run, but its offsets cannot be committed, so it will come again";
                if !opened.subscription.finish(&records).or_explain(committing)? {
                    opened.subscription.keep_membership(cx).or_explain(committing)?;
                }
            } else {
                cx.log()
                    .minimal("The sub-transformation ended before it had finished its batch, which will come again");
                cx.stop_sources();
            }
        }
        Ok(())
    }
}

impl KafkaConsumer {
    fn reference(&self) -> Reference {
        Reference::File(self.transformation_path.clone())
    }

    fn limits(&self, cx: &Context) -> Result<Limits> {
        let positive = |option, text| Ok::<_, Error>(cx.resolve_number(option, text)?.filter(|&number| number > 0));
        let records = positive("the batch size", &self.batch_size)?;
        let millis = positive("the batch duration", &self.batch_duration)?;
        if records.is_none() && millis.is_none() {
            return Err(Error::new("a batch would never end; give it a number of records or a duration"));
        }
        Ok(Limits {
            records: records.map_or(usize::MAX, |records| records as usize),
            time: millis.map_or(Duration::MAX, |millis| Duration::from_millis(millis as u64)),
        })
    }

    fn subscribe(&self, cx: &Context) -> Result<Subscription> {
        let brokers = &self.brokers;
        let member = Member {
            group: cx.resolve(&self.consumer_group),
            topics: self.topics.iter().map(|topic| cx.resolve(topic)).filter(|topic| !topic.is_empty()).collect(),
            session_timeout: brokers.duration("session.timeout.ms", 45_000, cx),
            rebalance_timeout: brokers.duration("max.poll.interval.ms", 300_000, cx),
            standing: Standing::default(),
        };
        if member.group.is_empty() || member.topics.is_empty() {
            return Err(Error::new("it needs a consumer group and at least one topic"));
        }
        let reset = match &*brokers.option("auto.offset.reset", cx).to_lowercase() {
            "" | "latest" => Some(End::Latest),
            "earliest" => Some(End::Earliest),
            "none" => None,
            other => return Err(Error::unsupported(format_args!("auto.offset.reset={other}"))),
        };
        let cluster = brokers.cluster(&brokers.option("client.id", cx), "default.api.timeout.ms", cx)?;
        let topics = member.topics.join(", ");
        Subscription::open(cluster, member, reset, brokers.duration("heartbeat.interval.ms", 3000, cx))
            .or_explain(|| format!("cannot reach the topics [{topics}] at {}", brokers.servers(cx)))
    }

    /// Whether the sub-transformation has finished all the records. Its safe stop is this transformation's too.
    fn run_batch(&self, records: &[Received], opened: &Opened, outlet: &Arc<Outlet>, cx: &Context) -> Result<bool> {
        let mut request = cx.request(opened.source.clone());
        for declared in opened.source.document.parameters().iter() {
            request.parameters.extend(cx.variables().get(declared.name).map(|value| (declared.name.to_owned(), value)));
        }
        request.previous.rows = vec![opened.fields.batch(records, cx)?];
        let sub_step = cx.resolve(&self.sub_step);
        if !sub_step.is_empty() {
            request.taps.push((sub_step, outlet.clone()));
        }
        // A safe stop can end an entry step before it has given its rows.
        let given = Arc::new(AtomicUsize::new(0));
        for step in &opened.entry_steps {
            let given = given.clone();
            let count = move |batch: &Batch| {
                given.fetch_add(batch.len(), Ordering::Relaxed);
                Ok(())
            };
            request.taps.push((step.clone(), Arc::new(count)));
        }
        let run = cx.start(request);
        adopt(run.wait(), &opened.source, cx)?;
        if run.has_stopped_sources() {
            cx.stop_sources();
        }
        Ok(!run.is_halted() && given.load(Ordering::Relaxed) >= records.len() * opened.entry_steps.len())
    }
}

/// The steps that give a sub-transformation its records.
fn entry_steps(source: &Source, cx: &Context) -> Result<Vec<String>> {
    let graph = source.document.transformation();
    let catalog = cx.execution().engine().catalog();
    let entries = graph
        .steps
        .iter()
        .filter(|step| step.runs && catalog.has_role(Kind::Transformation, step.kind, Role::ReadResultRows));
    let names: Vec<_> = entries.map(|step| step.name.to_owned()).collect();
    if source.document.kind() != Kind::Transformation || names.is_empty() {
        let file = source.file.display();
        return Err(Error::new(format_args!(
            "{file} would not get the records; start it with Get records from stream"
        )));
    }
    Ok(names)
}

/// It is never empty. `None` after a safe stop.
fn next_batch(subscription: &mut Subscription, limits: &Limits, cx: &Context) -> Result<Option<Vec<Received>>> {
    let mut start = Instant::now();
    while !cx.execution().has_stopped_sources() {
        cx.stop().check()?;
        subscription.keep_membership(cx)?;
        if subscription.waiting() == 0 {
            subscription.receive(POLL_TIME, cx)?;
            start = Instant::now();
            continue;
        }
        let time_left = limits.time.saturating_sub(start.elapsed());
        if subscription.waiting() >= limits.records
            || subscription.waiting_bytes() >= MAX_BATCH_BYTES
            || time_left.is_zero()
        {
            return Ok(Some(subscription.take(limits.records)));
        }
        subscription.receive(time_left.min(POLL_TIME), cx)?;
    }
    Ok(None)
}
