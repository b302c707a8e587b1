use samovar_runtime::{RowSocket, prelude::*};

/// Reads the rows of a Socket writer in another Samovar. Spoon adds the pair when it splits a transformation.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SocketReader {
    /// The writer's host.
    hostname: String,
    /// The writer's port.
    #[schemars(extend("group" = Group::Server))]
    port: String,
    /// In bytes.
    buffer_size: String,
    /// The rows are gzipped.
    compressed: bool,
}

impl Declared for SocketReader {
    const ABOUT: About = About::new("SocketReader", Category::Flow);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.has_unknown_fields();
    }
}

impl TaskStep for SocketReader {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        Ok(Task::without_layout(move |io| {
            let socket = RowSocket::new(cx, &self.hostname, &self.port, &self.buffer_size, self.compressed)?;
            socket.read(cx.stop(), |batch| {
                cx.counters().input.add(batch.len());
                io.push(batch)
            })
        }))
    }
}
