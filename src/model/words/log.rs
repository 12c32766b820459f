//! Words about what logs show.

words! {
    /// Whose code a file holds.
    Owner {
        User = "user",
        /// An installed distribution's.
        Package = "package",
        /// Downloaded with a model or a dataset, and run from a cache.
        ModelCode = "model-code",
        /// Written by a tool, as a compiler's output and a command's launcher are.
        Generated = "generated",
        Python = "python",
    }
}
