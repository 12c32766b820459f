//! `fix`, with the real uv and Python on a local index.

mod applying;
mod endings;
mod lab;
mod projects;
mod searching;

const TRAIN: &[&str] = &["--", "python", "train.py"];
const APPLY: &[&str] = &["--apply", "--", "python", "train.py"];
