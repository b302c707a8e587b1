use samovar_runtime::prelude::*;

use crate::{
    brokers::Brokers,
    topic::{Message, Topic},
};

/// Half of what a broker takes in one request by default.
const REQUEST_BYTES: usize = 512 << 10;
/// What the protocol adds to a record, at most.
const RECORD_BYTES: usize = 32;
const TIMEOUT_OPTION: &str = "max.block.ms";
/// Every member in step always confirms a record, and records are sent as they are.
const TUNING_OPTIONS: [&str; 7] =
    ["acks", "batch.size", "buffer.memory", "compression.type", "linger.ms", "retries", "request.timeout.ms"];

/// Sends a message for each row, and passes the row on once the brokers have it. A key leads to the same partition as
/// in Java's client.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KafkaProducer {
    #[serde(rename = ".")]
    brokers: Brokers,
    /// The name that the brokers know this client by.
    client_id: String,
    /// The topic.
    topic: String,
    /// The field with the key.
    #[schemars(extend("control" = Control::Field))]
    key_field: String,
    /// The field with the message.
    #[schemars(extend("control" = Control::Field))]
    message_field: String,
}

impl Declared for KafkaProducer {
    const ABOUT: About = About::new("KafkaProducerOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &["clusterName", "advancedConfig"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.key_field, &self.message_field]);
    }

    fn unsupported(&self) -> Vec<String> {
        self.brokers.unsupported(|name, _| name == TIMEOUT_OPTION || TUNING_OPTIONS.contains(&name))
    }

    fn appends_to(&self) -> Option<String> {
        Some(self.topic.clone())
    }
}

impl ExternalStep for KafkaProducer {
    type Opened = Topic;

    fn open(&self, cx: &Context) -> Result<Topic> {
        let name = cx.resolve(&self.topic);
        let cluster = self.brokers.cluster(&cx.resolve(&self.client_id), TIMEOUT_OPTION, cx)?;
        Topic::open(name.clone(), cluster)
            .or_explain(|| format!("cannot reach the topic [{name}] at {}", self.brokers.servers(cx)))
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, mut topic: Topic, cx: &Context, io: &mut Io) -> Result<()> {
        let key_field = cx.resolve(&self.key_field);
        let message_field = cx.resolve(&self.message_field);
        let destination = cx.commits().to(Store::Table, cx.resolve(&self.topic), WriteMode::Append);
        let mut turns = (0..topic.partitions()).cycle();
        while let Some(batch) = io.read()? {
            let mut records = vec![Vec::new(); topic.partitions()];
            for row in batch.rows() {
                let key =
                    if key_field.is_empty() { None } else { bytes(row, &key_field, cx)?.filter(|key| !key.is_empty()) };
                let partition = key
                    .as_ref()
                    .map(|key| (murmur2(key) & 0x7fff_ffff) as usize % records.len())
                    .or_else(|| turns.next());
                records[partition.unwrap_or(0)].push(Message { key, value: bytes(row, &message_field, cx)? });
            }
            let write = destination.begin();
            for (partition, messages) in records.into_iter().enumerate() {
                send(&mut topic, partition, messages, cx)?;
            }
            write.settle(batch.len() as u64);
            io.push(batch)?;
        }
        Ok(())
    }
}

/// Sends the messages in requests that a broker takes.
fn send(topic: &mut Topic, partition: usize, messages: Vec<Message>, cx: &Context) -> Result<()> {
    let size = |message: &Message| RECORD_BYTES + message.key.iter().chain(&message.value).map(Vec::len).sum::<usize>();
    let mut messages = messages.into_iter().peekable();
    while let Some(first) = messages.next() {
        let mut bytes = size(&first);
        let mut request = vec![first];
        while let Some(next) = messages.next_if(|next| bytes + size(next) <= REQUEST_BYTES) {
            bytes += size(&next);
            request.push(next);
        }
        let count = request.len();
        topic.send(partition, request).or_explain(|| "cannot send to Kafka")?;
        cx.counters().output.add(count);
    }
    Ok(())
}

fn bytes(row: Row, field: &str, cx: &Context) -> Result<Option<Vec<u8>>> {
    Ok(match row.get(row.batch.layout().index(field)?) {
        Value::Null => None,
        Value::Binary(bytes) => Some(bytes.into()),
        _ => Some(cx.text(row, field)?.into()),
    })
}

/// MurmurHash2, with Kafka's seed.
fn murmur2(bytes: &[u8]) -> u32 {
    const SEED: u32 = 0x9747_b28c;
    const MIX: u32 = 0x5bd1_e995;
    let (words, rest) = bytes.as_chunks();
    let mut hash = words.iter().fold(SEED ^ bytes.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(MIX);
        hash.wrapping_mul(MIX) ^ (word ^ word >> 24).wrapping_mul(MIX)
    });
    if !rest.is_empty() {
        hash = (hash ^ rest.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte))).wrapping_mul(MIX);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(MIX);
    hash ^ hash >> 15
}
