//! A cluster that runs the tasks in this process. It tries the first of each stage twice, as Spark may.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Seek, SeekFrom},
    path::Path,
};

use samovar_engine::{Result, Scope};
use samovar_spark::{Block, Cluster, Flow, Job, Way, read_blocks, work};

type Hear<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

#[derive(Default)]
pub struct InProcess {
    stages: BTreeMap<usize, Vec<Block>>,
}

fn task(order: &str, task: usize, blocks: &[Block], scope: &Scope) -> Result<Vec<Block>> {
    let first = Block { port: -1, task: task as i64, data: order.into(), ..Block::default() };
    let mut input = Vec::new();
    let mut output = tempfile::tempfile().unwrap();
    Block::write_all([&first].into_iter().chain(blocks), &mut input)?;
    work(scope.execution().engine().clone(), &input[..], output.try_clone().unwrap(), scope.stop())?;
    output.seek(SeekFrom::Start(0)).unwrap();
    read_blocks(output)?.collect()
}

impl InProcess {
    /// A block for every task has the task -1.
    fn gathered(&self, flows: &[Flow], scope: &Scope) -> Result<Vec<Block>> {
        let mut all = Vec::new();
        for (flow, port) in flows.iter().zip(0..) {
            let own: Vec<_> =
                self.stages[&flow.stage].iter().filter(|it| it.port == flow.port as i64).cloned().collect();
            for blocks in own.chunk_by(|one, other| one.source == other.source) {
                let to = |task: i64| blocks.iter().map(move |block| Block { task, ..block.clone() }).collect();
                let sent: Vec<Block> = match &flow.way {
                    Way::Broadcast => to(-1),
                    Way::Gather => to(0),
                    Way::Shift { offset } => to(blocks[0].source + *offset as i64),
                    Way::Route { order } => task(order, 0, blocks, scope)?,
                };
                all.extend(sent.into_iter().map(|block| Block { port, ..block }));
            }
        }
        all.sort_by_key(|block| (block.port, block.source, block.number));
        Ok(all)
    }
}

impl Cluster for InProcess {
    fn parallelism(&mut self, _: &Scope) -> Result<usize> {
        Ok(3)
    }

    fn run(&mut self, job: &Job, scope: &Scope, hear: Hear) -> Result<()> {
        let all = self.gathered(&job.flows, scope)?;
        for number in 0..job.tasks {
            let own: Vec<_> = all.iter().filter(|block| [-1, number as i64].contains(&block.task)).cloned().collect();
            if number == 0 {
                task(&job.order, number, &own, scope)?;
            }
            let mut blocks = task(&job.order, number, &own, scope)?;
            hear(str::from_utf8(&blocks.pop().unwrap().data).unwrap())?;
            self.stages.entry(job.stage).or_default().extend(blocks);
        }
        Ok(())
    }

    fn fetch(&mut self, flows: &[Flow], file: &Path, scope: &Scope, _: Hear) -> Result<()> {
        Block::write_all(&self.gathered(flows, scope)?, File::create(file).unwrap())
    }

    fn forget(&mut self) {
        self.stages.clear();
    }
}
