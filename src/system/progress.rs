//! What is said while the work goes on. The front end decides whether and how to show it.

pub trait Listener: Send + Sync {
    /// A trouble of mldoctor's own that does not stop it, as opposed to a finding.
    fn notice(&self, _message: &str) {}

    /// What is being done now; none once it is done.
    fn progress(&self, _text: Option<&str>) {}
}

pub struct Silent;

impl Listener for Silent {}

/// One piece of work, which is done when this is dropped.
pub struct Progress<'a>(&'a dyn Listener);

impl<'a> Progress<'a> {
    pub(super) fn start(listener: &'a dyn Listener, text: &str) -> Self {
        listener.progress(Some(text));
        Self(listener)
    }

    pub fn set(&self, text: &str) {
        self.0.progress(Some(text));
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.0.progress(None);
    }
}
