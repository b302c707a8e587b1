use samovar_runtime::{RowSocket, RowWriter, prelude::*};

/// Sends rows to a Socket reader in another Samovar. Both need the same `Internal.Cluster.Run.ID`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SocketWriter {
    /// The port that it listens on.
    #[schemars(extend("group" = Group::Server))]
    port: String,
    /// In bytes.
    buffer_size: String,
    /// The rows are gzipped.
    compressed: bool,
}

impl Declared for SocketWriter {
    const ABOUT: About = About::new("SocketWriter", Category::Flow);
    const NO_EFFECT: &[&str] = &["flush_interval"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }
}

impl ExternalStep for SocketWriter {
    type Opened = RowWriter;

    fn open(&self, cx: &Context) -> Result<RowWriter> {
        RowSocket::new(cx, "", &self.port, &self.buffer_size, self.compressed)?.listen()
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, writer: RowWriter, cx: &Context, io: &mut Io) -> Result<()> {
        let layout = io.input_layout().clone();
        writer.write(&layout, cx.stop(), || Ok(io.read()?.inspect(|batch| _ = cx.counters().output.add(batch.len()))))
    }
}
