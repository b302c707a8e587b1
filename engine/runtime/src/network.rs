//! The one tokio runtime under the engine's async clients, for databases and for other servers.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// Each caller polls its own work, so these only watch sockets and timers, and run the clients' background tasks. With
/// two, a task that decrypts a long transfer does not hold up every other connection.
const THREADS: usize = 2;

/// The runtime, whose threads start on first use.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let runtime = Builder::new_multi_thread().worker_threads(THREADS).thread_name("network").enable_all().build();
        runtime.expect("the network's threads start")
    });
    &RUNTIME
}
