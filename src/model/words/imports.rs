//! The words of observations about imports.

words! {
    /// How code asks for a name.
    NameForm {
        Name = "name",
        Attribute = "attribute",
        Module = "module",
    }

    /// What a release did to a name.
    NameChange {
        Removed = "removed",
        Added = "added",
    }

    /// Why a folder is on the module path.
    PathEntry {
        Site = "site",
        /// The script's own folder.
        Script = "script",
        Pythonpath = "PYTHONPATH",
        UserSite = "user-site",
        Pth = "pth",
    }

    /// How the dynamic loader came to a library.
    LibraryVia {
        Path = "path",
        Preload = "LD_PRELOAD",
        Rpath = "RPATH",
        LibraryPath = "LD_LIBRARY_PATH",
        Runpath = "RUNPATH",
        Cache = "ld.so.cache",
        System = "system",
        Beside = "folder",
        Package = "package",
    }

    /// What a library was built for that is not here.
    Foreignness {
        Processor = "processor",
        Os = "os",
    }

    /// What is wrong with a `.dist-info` folder.
    MetadataDamage {
        Unreadable = "unreadable",
        /// An earlier version left it.
        Duplicate = "duplicate",
    }

    /// What went wrong as a framework was tried.
    TrialProblem {
        Hang = "hang",
        WrongResult = "wrong-result",
        /// A build for GPUs finds none of those that are here.
        NoGpu = "no-gpu",
    }
}
