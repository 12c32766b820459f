//! `mldoctor plan`

use std::process::ExitCode;

use anyhow::Result;

use super::Session;
use crate::engine::plan::{self, Request};

const EXAMPLES: &str = "\
Examples:
  mldoctor plan install torch torchvision
  mldoctor plan install 'tensorflow>=2.16' --host gpu-node.json
  mldoctor plan build tensorflow==1.15.2 --cuda
  mldoctor plan build cuda-extension flash-attn";

/// Print the install or the source build that will work on this machine
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Choose the build of torch, torchvision, torchaudio, tensorflow, jax or onnxruntime
    #[command(after_help = "Example:\n  mldoctor plan install 'torch>=2.4' torchvision")]
    Install {
        /// A name, with or without version limits, as in 'torch>=2.4'
        #[arg(value_name = "REQ", required = true)]
        requirements: Vec<String>,

        /// Plan for the CPU, whatever GPUs there are
        #[arg(long)]
        cpu: bool,
    },
    /// Check the tools for a build from source, and print its steps
    #[command(after_help = "Example:\n  mldoctor plan build tensorflow==1.15.2 --cuda")]
    Build(Build),
}

#[derive(clap::Args)]
struct Build {
    /// tensorflow, with or without a version; or cuda-extension
    #[arg(value_name = "REQ")]
    project: String,

    /// For cuda-extension: the requirement or folder to build [default: .]
    #[arg(value_name = "PACKAGE")]
    package: Option<String>,

    /// Build TensorFlow for NVIDIA GPUs
    #[arg(long)]
    cuda: bool,

    /// Build TensorFlow with Intel's MKL
    #[arg(long)]
    mkl: bool,

    /// Do not tune TensorFlow to this CPU
    #[arg(long)]
    portable: bool,
}

pub fn main(args: Args, session: &Session) -> Result<ExitCode> {
    let request = match args.command {
        Command::Install { requirements, cpu } => Request::Install { requirements, cpu },
        Command::Build(Build { project, package, cuda, mkl, portable }) => {
            Request::Build(plan::Build { project, package, cuda, mkl, portable })
        }
    };
    session.conclude(&plan::plan(&session.context, &request)?)
}
