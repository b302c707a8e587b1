//! The steps that send rows to Kafka, and that receive them.

mod assignment;
mod brokers;
mod cluster;
mod connection;
mod consumer;
mod fetch;
mod group;
mod heartbeat;
mod producer;
mod producer_id;
mod record_fields;
mod records;
mod subscription;
mod topic;
mod wire;

samovar_runtime::register! {
    external consumer::KafkaConsumer,
    external producer::KafkaProducer,
}
