//! The hops of a split transformation that lead to other members of its cluster, and this member's place there.

use std::sync::Arc;

use samovar_document::{Element, StepNode};

use super::{inbox::Inbox, router::Spread};
use crate::{Context, Execution, Result, RowSocket, RowWriter};

/// Kettle gives the sender's copy of a partition schema this ending.
const TARGET_SUFFIX: &str = " (target)";

/// A `<remotestep>`: one socket, from a copy of a step on one server to a copy of a step on another.
#[derive(Clone, Copy)]
pub(super) struct RemoteHop<'a>(&'a Element);

impl<'a> RemoteHop<'a> {
    /// `direction` is `input` or `output`.
    pub fn of(step: &StepNode<'a>, direction: &str) -> Vec<Self> {
        step.element.children(&format!("remotesteps/{direction}/remotestep")).into_iter().map(Self).collect()
    }

    pub fn source(&self) -> End<'a> {
        self.end("source")
    }

    pub fn target(&self) -> End<'a> {
        self.end("target")
    }

    fn end(&self, which: &str) -> End<'a> {
        let text = |tag: &str| self.0.text_at(&format!("{which}_{tag}"));
        End { server: text("slave_server_name"), step: text("step_name"), copy: text("step_copy").parse().unwrap_or(0) }
    }

    /// How the target wants its rows, and by which schema. Spoon says so once, on `step`, for all its targets.
    pub fn spread(&self, step: &'a Element) -> (Spread, &'a str) {
        let path = "target_step_partitioning/partitioning";
        let Some(wanted) = self.0.child(path).or(step.child(path)) else { return (Spread::Plain, "") };
        let spread = match wanted.text_at("method") {
            "" | "none" => Spread::Plain,
            "Mirror" => Spread::Mirror,
            _ => Spread::ByField(wanted.text_at("field_name").to_owned()),
        };
        let schema = wanted.text_at("schema_name");
        (spread, schema.strip_suffix(TARGET_SUFFIX).unwrap_or(schema))
    }

    fn socket(&self, cx: &Context) -> Result<RowSocket> {
        let [host, port, buffer] = ["hostname", "port", "buffer_size"].map(|tag| self.0.text_at(tag));
        RowSocket::new(cx, host, port, buffer, self.0.flag_at("compressed_streams"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct End<'a> {
    pub server: &'a str,
    pub step: &'a str,
    pub copy: usize,
}

/// Which copy on which slave has each partition.
pub(super) struct Distribution<'a>(Option<&'a Element>);

impl<'a> Distribution<'a> {
    pub fn of(execution: &'a Execution) -> Self {
        Self(execution.document().root().child("slave-step-copy-partition-distribution"))
    }

    /// The numbers of a server's partitions, by copy; none for a server that has them all.
    pub fn numbers(&self, server: &str, schema: &str) -> Vec<usize> {
        let entries = self.0.iter().flat_map(|all| all.children("entry"));
        let own =
            entries.filter(|it| it.text_at("slavename") == server && it.text_at("partition_schema_name") == schema);
        let mut numbers: Vec<[usize; 2]> =
            own.map(|entry| ["stepcopy", "partition"].map(|tag| entry.text_at(tag).parse().unwrap_or(0))).collect();
        numbers.sort_unstable();
        numbers.into_iter().map(|[_, number]| number).collect()
    }

    pub fn id(&self, schema: &str, number: usize) -> String {
        let schemas = self.0.iter().flat_map(|all| all.children("original-partition-schemas/partitionschema"));
        let fixed = schemas.filter(|original| original.text_at("name") == schema && !original.flag_at("dynamic"));
        let id = fixed.flat_map(|original| original.children("partition/id")).nth(number);
        id.map_or_else(|| format!("PDyn{number}"), |id| id.text().to_owned())
    }
}

/// Moves rows between a socket and a lane, on a thread of its own. Its failure is that of the step.
pub(super) struct Pump {
    pub cx: Arc<Context>,
    way: Way,
}

enum Way {
    In { socket: RowSocket, lane: usize },
    Out { writer: RowWriter, outbox: Arc<Inbox> },
}

impl Pump {
    pub fn inward(hop: RemoteHop, cx: &Arc<Context>, lane: usize) -> Result<Self> {
        Ok(Self { cx: cx.clone(), way: Way::In { socket: hop.socket(cx)?, lane } })
    }

    /// `outbox` has one lane.
    pub fn outward(hop: RemoteHop, cx: &Arc<Context>, outbox: Arc<Inbox>) -> Result<Self> {
        Ok(Self { cx: cx.clone(), way: Way::Out { writer: hop.socket(cx)?.listen()?, outbox } })
    }

    pub fn run(self) -> Result<()> {
        let inbox = &self.cx.inbox;
        let stop = self.cx.stop();
        match self.way {
            Way::In { socket, lane } => {
                socket.read(stop, |batch| {
                    inbox.announce(lane, batch.layout());
                    if batch.is_empty() { Ok(()) } else { inbox.send(lane, batch).map(drop) }
                })?;
                inbox.close(lane);
                Ok(())
            }
            Way::Out { writer, outbox } => {
                writer.write(&outbox.layout(&[0])?.unwrap_or_default(), stop, || outbox.receive(&[0]))
            }
        }
    }
}
