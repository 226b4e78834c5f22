//! Other systems give an orphan to their first process, and we never see it.

pub fn adopt_orphans(_adopts: bool) {}

pub fn main_threads_children() -> Vec<u32> {
    Vec::new()
}

pub fn reap(_child: u32) -> bool {
    true
}

pub fn other_process_group(_child: u32) -> Option<u32> {
    None
}

pub fn program_name(_pid: u32) -> Option<String> {
    None
}

pub fn running_from(_folder: &std::path::Path) -> Option<String> {
    None
}

pub fn terminate(_child: u32) {}

pub fn kill_outright(_child: u32) {}
