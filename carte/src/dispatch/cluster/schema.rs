//! The cluster schema that a transformation's steps name, with its servers found.

use std::collections::BTreeSet;

use samovar_runtime::{
    Error, Execution, Result,
    document::Element,
    values::{Conventions, Field, Type, java_hash},
};

use crate::{SlaveServer, slave::QUICK};

pub(super) struct Cluster {
    pub name: String,
    /// The master, and then the slaves.
    pub servers: Vec<SlaveServer>,
    pub base_port: u16,
    pub buffer_size: String,
    pub is_compressed: bool,
}

impl Cluster {
    pub fn of(execution: &Execution) -> Result<Self> {
        let graph = execution.document().transformation();
        let names = graph.steps.iter().filter(|step| step.runs).map(|step| step.element.text_at("cluster_schema"));
        let names = Vec::from_iter(names.filter(|name| !name.is_empty()).collect::<BTreeSet<_>>());
        let name = match names[..] {
            [name] => name,
            [] => return Err(Error::new("no step names a cluster schema, so it cannot run clustered")),
            _ => {
                return Err(Error::unsupported(format_args!(
                    "several cluster schemas in one run: {}",
                    names.join(", ")
                )));
            }
        };
        let schema = execution.definition("clusterschema", name)?;
        Self::read(&schema, execution).map_err(|error| error.context(format_args!("the cluster schema [{name}]")))
    }

    fn read(schema: &Element, execution: &Execution) -> Result<Self> {
        let variables = execution.variables();
        let server =
            |name: &Element| Ok(SlaveServer::read(&execution.definition("slaveserver", name.text())?, variables));
        let listed: Vec<SlaveServer> =
            schema.children("slaveservers/name").into_iter().map(server).collect::<Result<_>>()?;
        let (mut servers, slaves): (Vec<_>, Vec<_>) = listed.into_iter().partition(|server| server.is_master);
        let [master] = &servers[..] else { return Err(Error::new("exactly one of its servers must be the master")) };
        let slaves = if schema.flag_at("dynamic") { registered_with(master)? } else { slaves };
        if slaves.is_empty() {
            return Err(Error::new("it has no slave; those of a dynamic schema must have reported to its master"));
        }
        servers.extend(slaves);
        let port = variables.resolve(schema.text_at("base_port"));
        Ok(Self {
            name: schema.text_at("name").into(),
            servers,
            base_port: port
                .trim()
                .parse()
                .map_err(|_| Error::new(format_args!("its base port [{port}] is not a port")))?,
            buffer_size: variables.resolve(schema.text_at("sockets_buffer_size")),
            is_compressed: schema.flag_at("sockets_compressed"),
        })
    }

    /// The positions of the slaves among the servers.
    pub fn slaves(&self) -> std::ops::Range<usize> {
        1..self.servers.len()
    }

    /// What a server's part is told of its place.
    pub fn variables(&self, server: usize) -> Vec<(&'static str, String)> {
        let (name, number) = match self.numbered_slaves().iter().position(|slave| *slave == server) {
            Some(number) => (self.servers[server].name.clone(), number),
            None => (String::new(), 0),
        };
        vec![
            ("Internal.Cluster.Size", self.slaves().len().to_string()),
            ("Internal.Cluster.Master", if server == 0 { "Y" } else { "N" }.into()),
            ("Internal.Slave.Server.Name", name),
            ("Internal.Slave.Transformation.Number", number.to_string()),
        ]
    }

    /// Kettle numbers slaves as a Java `Hashtable` of their names lists them, and that shows in results and file names.
    fn numbered_slaves(&self) -> Vec<usize> {
        let mut sizes = std::iter::successors(Some(11), |slots| Some(slots * 2 + 1));
        let slots = sizes.find(|slots| self.slaves().len() <= slots * 3 / 4).unwrap_or(1);
        let field = Field::new("", Type::String);
        let conventions = Conventions::from_variables(|_| None);
        let hash = |slave: usize| java_hash(&field, &self.servers[slave].name.as_str().into(), &conventions) & i32::MAX;
        let mut slaves = Vec::from_iter(self.slaves());
        slaves.sort_by_key(|&slave| std::cmp::Reverse((hash(slave) as usize % slots, slave)));
        slaves
    }
}

fn registered_with(master: &SlaveServer) -> Result<Vec<SlaveServer>> {
    let all = master.ask("getSlaves", &[], None, QUICK)?;
    let active = all.children("SlaveServerDetection").into_iter().filter(|slave| slave.flag_at("active"));
    Ok(active.filter_map(|slave| Some(SlaveServer::read(slave.child("slaveserver")?, &Default::default()))).collect())
}
