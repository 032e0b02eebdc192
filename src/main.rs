//! The `terrella` command.

mod cli;

/// It takes memory in huge pages. Touching fresh small ones is a fifth of a short run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
