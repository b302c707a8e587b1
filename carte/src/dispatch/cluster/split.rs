//! Writes a transformation for each server of a cluster, in the form that Spoon generates.

use samovar_runtime::{
    Error, Execution, Result,
    document::{Document, Element, Partitioning},
};

use super::{
    Cluster,
    placement::{Link, Placement},
};
use crate::protocol::tag;

#[derive(Clone, Copy)]
pub(super) struct End<'a> {
    pub server: usize,
    pub step: &'a str,
    pub copy: usize,
}

pub(super) struct Socket<'a> {
    pub from: End<'a>,
    pub to: End<'a>,
}

/// The master's part, and then each slave's.
pub(super) fn split(
    execution: &Execution,
    cluster: &Cluster,
    mut port_for: impl FnMut(&Socket) -> Result<u16>,
) -> Result<Vec<Document>> {
    let placement = Placement::of(execution, cluster)?;
    let mut sockets = Vec::new();
    for link in placement.links.iter().filter(|link| link.crosses) {
        for socket in sockets_of(link, &placement) {
            let element = remote_step(&socket, port_for(&socket)?, link.spread, cluster);
            sockets.push((socket, element));
        }
    }
    let part = |server| Document::from_root(part(execution, server, cluster, &placement, &sockets)).map_err(Error::new);
    (0..cluster.servers.len()).map(part).collect()
}

fn sockets_of<'a>(link: &Link, placement: &'a Placement) -> Vec<Socket<'a>> {
    let ends = |step: usize| {
        let servers = placement.steps[step].copies.iter().enumerate();
        let step = placement.steps[step].name();
        servers.flat_map(move |(server, copies)| (0..*copies).map(move |copy| End { server, step, copy }))
    };
    let pairs = ends(link.from).flat_map(|from| ends(link.to).map(move |to| Socket { from, to }));
    pairs.filter(|socket| socket.from.server != socket.to.server).collect()
}

fn remote_step(Socket { from, to }: &Socket, port: u16, spread: Option<Partitioning>, cluster: &Cluster) -> Element {
    let writer = &cluster.servers[from.server];
    let reader = &cluster.servers[to.server];
    let Partitioning { method, schema, field } =
        spread.unwrap_or(Partitioning { method: "none", schema: "", field: "" });
    let partitioning =
        Element::holding("partitioning", [tag("method", method), tag("schema_name", schema), tag("field_name", field)]);
    let tags = [
        tag("hostname", &writer.host),
        tag("remote_hostname", &reader.host),
        tag("port", port),
        tag("buffer_size", &cluster.buffer_size),
        Element::flag("compressed_streams", cluster.is_compressed),
        tag("source_step_name", from.step),
        tag("source_step_copy", from.copy),
        tag("target_step_name", to.step),
        tag("target_step_copy", to.copy),
        tag("source_slave_server_name", &writer.name),
        tag("target_slave_server_name", &reader.name),
        Element::holding("target_step_partitioning", [partitioning]),
    ];
    Element::holding("remotestep", tags)
}

fn part(
    execution: &Execution,
    server: usize,
    cluster: &Cluster,
    placement: &Placement,
    sockets: &[(Socket, Element)],
) -> Element {
    let mut root = execution.document().root().clone();
    let replaced =
        ["step", "order", "step_error_handling", "slave-step-copy-partition-distribution", "slave_transformation"];
    replaced.into_iter().for_each(|name| root.remove_children(name));
    let place =
        if server == 0 { "master".into() } else { format!("{}:{}", cluster.name, cluster.servers[server].name) };
    root.child_or_new("info/name").set_text(&format!("{} ({place})", execution.name()));
    if server > 0 {
        // The master's part alone writes the log tables.
        root.child_or_new("info").remove_children("log");
    }
    let name_here =
        |step: usize| Some(&placement.steps[step]).filter(|step| step.copies[server] > 0).map(|it| it.name());
    let hop = |link: &Link| {
        Some(Element::holding(
            "hop",
            [tag("from", name_here(link.from)?), tag("to", name_here(link.to)?), Element::flag("enabled", true)],
        ))
    };
    root.push(Element::holding("order", placement.links.iter().filter_map(hop)));
    for step in placement.steps.iter().filter(|step| step.copies[server] > 0) {
        root.push(with_sockets(&step.element, server, sockets));
    }
    root.push(Element::holding("step_error_handling", placement.error_hops.iter().cloned()));
    root.push(distribution(placement, cluster));
    root.push(Element::flag("slave_transformation", true));
    root
}

fn with_sockets(original: &Element, server: usize, sockets: &[(Socket, Element)]) -> Element {
    let is_here = |end: End| end.server == server && end.step == original.text_at("name");
    let inputs = sockets.iter().filter(|(socket, _)| is_here(socket.to)).map(|(_, element)| element.clone());
    let outputs = sockets.iter().filter(|(socket, _)| is_here(socket.from)).map(|(_, element)| element.clone());
    let mut step = original.clone();
    ["cluster_schema", "remotesteps"].into_iter().for_each(|name| step.remove_children(name));
    step.push(Element::holding(
        "remotesteps",
        [Element::holding("input", inputs), Element::holding("output", outputs)],
    ));
    // A step without a hop runs only if it is drawn.
    step.child_or_new("GUI/draw").set_text("Y");
    step
}

fn distribution(placement: &Placement, cluster: &Cluster) -> Element {
    let mut all = Element::new("slave-step-copy-partition-distribution", "");
    for (schema, shared) in &placement.partitions {
        for (server, numbers) in cluster.servers.iter().zip(&shared.numbers) {
            for (copy, number) in numbers.clone().enumerate() {
                let tags = [
                    tag("slavename", &server.name),
                    tag("partition_schema_name", schema),
                    tag("stepcopy", copy),
                    tag("partition", number),
                ];
                all.push(Element::holding("entry", tags));
            }
        }
    }
    all.push(Element::holding(
        "original-partition-schemas",
        placement.partitions.values().map(|shared| shared.schema.clone()),
    ));
    all
}
