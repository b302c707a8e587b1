//! The connections to a cluster's brokers, who leads which partition, and trying a request again.

use std::{
    collections::HashMap,
    io::Cursor,
    time::{Duration, Instant},
};

use rskafka::{
    messenger::RequestError,
    protocol::{
        error::Error as Refusal,
        messages::{MetadataRequest, MetadataRequestTopic, ReadVersionedType, RequestBody, WriteVersionedType},
        primitives::String_,
    },
};
use samovar_remote::Waiter;
use samovar_runtime::{Stop, prelude::*};

use crate::connection::{Address, Connection, Login};

const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// Brokers and firewalls close a silent connection, so one that has been silent this long is opened again.
const MAX_IDLE: Duration = Duration::from_secs(60);

/// Why a request has not succeeded.
pub enum Failure {
    /// It had no effect, and may succeed later.
    Passing(Error),
    /// It may have had its effect.
    Unknown(Error),
    Final(Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let error = Error::new(refusal);
        match refusal {
            Refusal::UnknownTopicOrPartition
            | Refusal::LeaderNotAvailable
            | Refusal::InvalidReplicationFactor
            | Refusal::NotEnoughReplicas
            | Refusal::CoordinatorLoadInProgress
            | Refusal::NotCoordinator
            | Refusal::OffsetNotAvailable
            | Refusal::CoordinatorNotAvailable => Self::Passing(error),
            // A leader can lose its place after it has stored a batch.
            Refusal::NotLeaderOrFollower
            | Refusal::RequestTimedOut
            | Refusal::NetworkException
            | Refusal::NotEnoughReplicasAfterAppend
            | Refusal::KafkaStorageError => Self::Unknown(error),
            _ => Self::Final(error),
        }
    }
}

pub struct Cluster {
    bootstrap: Vec<Address>,
    login: Login,
    /// How long a request is tried again.
    timeout: Duration,
    pub stop: Stop,
    pub wait: Waiter,
    connections: HashMap<Address, Connection>,
    last_used: Instant,
    /// By topic and partition. A topic is missing when the brokers must be asked again.
    leaders: HashMap<String, Vec<Option<Address>>>,
}

impl Cluster {
    pub fn new(bootstrap: Vec<Address>, login: Login, timeout: Duration, stop: &Stop) -> Self {
        Self {
            bootstrap,
            login,
            timeout,
            stop: stop.clone(),
            wait: Waiter::usual(stop),
            connections: HashMap::new(),
            last_used: Instant::now(),
            leaders: HashMap::new(),
        }
    }

    /// The same brokers through connections of its own. It waits only so long for an answer, and tries nothing again.
    pub fn fork(&self, stop: &Stop, time_limit: Duration) -> Self {
        let cluster = Self::new(self.bootstrap.clone(), self.login.clone(), Duration::ZERO, stop);
        Self { wait: Waiter::new(stop, Some(time_limit)), ..cluster }
    }

    pub fn disconnect(&mut self) {
        self.connections.clear();
        self.forget_leaders();
    }

    pub fn forget_leaders(&mut self) {
        self.leaders.clear();
    }

    /// Work whose effect is unknown is tried again only with `may_repeat`.
    pub fn retrying<T>(
        &mut self,
        may_repeat: bool,
        mut work: impl FnMut(&mut Self) -> Result<T, Failure>,
    ) -> Result<T> {
        if self.last_used.elapsed() > MAX_IDLE {
            self.disconnect();
        }
        let start = Instant::now();
        loop {
            let result = work(self);
            self.last_used = Instant::now();
            let error = match result {
                Ok(done) => return Ok(done),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Unknown(error)) if !may_repeat => {
                    return Err(error.context("the last messages may have arrived, and are not sent twice"));
                }
                Err(Failure::Passing(error) | Failure::Unknown(error)) => error,
            };
            self.disconnect();
            if start.elapsed() >= self.timeout {
                return Err(error);
            }
            self.stop.sleep(RETRY_PAUSE)?;
        }
    }

    /// The broker's reply; `None` if it is too old or too new for the request.
    pub fn try_request<R>(&mut self, address: &Address, request: R) -> Result<Option<R::ResponseBody>, Failure>
    where
        R: RequestBody + Send + WriteVersionedType<Vec<u8>>,
        R::ResponseBody: ReadVersionedType<Cursor<Vec<u8>>>,
    {
        self.connect(address)?;
        match self.wait.until(self.connections[address].request(request)).map_err(Failure::Unknown)? {
            Ok(reply) => Ok(Some(reply)),
            Err(RequestError::NoVersionMatch { .. }) => Ok(None),
            Err(error) => Err(Failure::Unknown(Error::new(error))),
        }
    }

    pub fn request<R>(&mut self, address: &Address, request: R) -> Result<R::ResponseBody, Failure>
    where
        R: RequestBody + Send + WriteVersionedType<Vec<u8>>,
        R::ResponseBody: ReadVersionedType<Cursor<Vec<u8>>>,
    {
        let unknown = || Error::new(format_args!("the broker does not know our version of {:?}", R::API_KEY));
        self.try_request(address, request)?.ok_or_else(|| Failure::Final(unknown()))
    }

    fn connect(&mut self, address: &Address) -> Result<(), Failure> {
        if !self.connections.contains_key(address) {
            let connection = self.login.connect(address, &self.wait).map_err(Failure::Passing)?;
            self.login.log_in(&connection, &self.wait).map_err(Failure::Final)?;
            self.connections.insert(address.clone(), connection);
        }
        Ok(())
    }

    /// The first of the step's brokers that answers.
    pub fn connect_to_any(&mut self) -> Result<Address, Failure> {
        let mut failure = Failure::Final(Error::new("no broker is named"));
        for address in self.bootstrap.clone() {
            match self.connect(&address) {
                Ok(()) => return Ok(address),
                Err(other) => failure = other,
            }
        }
        Err(failure)
    }

    pub fn partitions(&mut self, topic: &str) -> Result<usize, Failure> {
        Ok(self.leaders(topic)?.len())
    }

    pub fn leader(&mut self, topic: &str, partition: usize) -> Result<Address, Failure> {
        Ok(self.leaders(topic)?.get(partition).cloned().flatten().ok_or(Refusal::LeaderNotAvailable)?)
    }

    fn leaders(&mut self, topic: &str) -> Result<&[Option<Address>], Failure> {
        if !self.leaders.contains_key(topic) {
            let leaders = self.find_leaders(topic).map_err(|failure| match failure {
                // A question has no effect.
                Failure::Unknown(error) => Failure::Passing(error),
                other => other,
            })?;
            self.leaders.insert(topic.into(), leaders);
        }
        Ok(&self.leaders[topic])
    }

    /// Asking for a topic makes it, where the brokers allow that.
    fn find_leaders(&mut self, name: &str) -> Result<Vec<Option<Address>>, Failure> {
        let address = self.connect_to_any()?;
        let topics = vec![MetadataRequestTopic { name: String_(name.into()) }];
        let request = MetadataRequest { topics: Some(topics), allow_auto_topic_creation: None };
        let reply = self.request(&address, request)?;
        let topic = reply.topics.first().ok_or(Refusal::UnknownTopicOrPartition)?;
        topic.error.map_or(Ok(()), Err)?;
        let leader = |index: usize| {
            let partition = topic.partitions.iter().find(|partition| partition.partition_index.0 as usize == index)?;
            let broker = reply.brokers.iter().find(|broker| broker.node_id == partition.leader_id)?;
            Some(Address { host: broker.host.0.clone(), port: broker.port.0.try_into().ok()? })
        };
        let leaders: Vec<_> = (0..topic.partitions.len()).map(leader).collect();
        if leaders.is_empty() { Err(Refusal::LeaderNotAvailable.into()) } else { Ok(leaders) }
    }
}
