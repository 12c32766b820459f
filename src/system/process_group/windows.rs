//! Windows needs no group: Ctrl-C reaches the whole console, and Python's launchers take their children with them.

use std::io;
use std::process::{Child, Command};

pub struct Group;

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        Ok((command.spawn()?, Self))
    }

    pub fn kill(&self) {}
}
