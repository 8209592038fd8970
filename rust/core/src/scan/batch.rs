//! Many texts on all cores. Threads last for one call, so a fork inherits none.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Starting a thread takes about as long as scanning this many bytes.
const BYTES_PER_THREAD: usize = 64 << 10;
/// A scan costs about this many bytes beyond its own.
const BYTES_PER_CALL: usize = 128;

/// The results that are `Some`, each with the index of its text, in order.
pub fn map_on_all_cores<T: Send>(
    texts: &[&str],
    scan: impl Fn(&str) -> Option<T> + Sync,
) -> Vec<(usize, T)> {
    let bytes: usize = texts.iter().map(|text| text.len() + BYTES_PER_CALL).sum();
    let threads = match (bytes / BYTES_PER_THREAD).min(texts.len()) {
        0 | 1 => 1,
        useful => thread::available_parallelism().map_or(1, |cores| useful.min(cores.get())),
    };
    let share = (texts.len() / (threads * 64)).max(1);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut found = Vec::new();
        loop {
            let start = next.fetch_add(share, Ordering::Relaxed);
            if start >= texts.len() {
                return found;
            }
            let own = texts.iter().enumerate().skip(start).take(share);
            found.extend(own.filter_map(|(index, text)| Some((index, scan(text)?))));
        }
    };
    let mut found = thread::scope(|scope| {
        // Where the system refuses a thread, the others do its part.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut found = work();
        for helper in helpers {
            found.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        found
    });
    found.sort_unstable_by_key(|&(index, _)| index);
    found
}
