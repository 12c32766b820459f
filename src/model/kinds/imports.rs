//! What following imports shows.

use schemars::JsonSchema;
use serde::Serialize;

use super::Seen;
use crate::model::words::{
    Foreignness, LibraryVia, MetadataDamage, NameChange, NameForm, Owner, PathEntry, TrialProblem,
};

/// A distribution or conda package that has a part in a failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct InstalledPackage {
    pub name: String,
    /// Empty if a log does not tell it. `label` and `pin` are then only the name.
    pub version: String,
    /// The name and the version, for a sentence.
    pub label: String,
    /// The requirement that means this very release.
    pub pin: String,
    /// Whether conda installed it.
    pub conda: bool,
}

impl InstalledPackage {
    pub fn new(name: &str, version: &str, conda: bool) -> Self {
        let (label, pin) = (format!("{name} {version}"), format!("{name}=={version}"));
        Self { name: name.to_owned(), version: version.to_owned(), label, pin, conda }
    }

    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), label: name.to_owned(), pin: name.to_owned(), ..Self::default() }
    }
}

/// The versions of a provider that would end a failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Agreement {
    /// The provider, within what its dependants allow; then whatever must move with it.
    pub requirements: Vec<String>,
    /// The dependants that allow none of them.
    pub blockers: Vec<String>,
    /// False if they are all known to be older than the interpreter.
    pub has_wheel: bool,
    /// Whether the requirements of the installed packages could be read.
    pub is_checked: bool,
}

kinds! {
    /// An import of a module that nothing installed provides.
    "missing-module" => MissingModule {
        /// The module that the program asks for, and whose import leads here.
        import: String,
        /// The module that is missing.
        module: String,
        /// The same, for a trigger that is on `missing-name` too.
        dotted: String,
        /// It and the others that are missing with it.
        modules: Vec<String>,
        /// Whose code imports it. None for the user's own and Python's.
        package: Option<InstalledPackage>,
        /// That package's label or, if no distribution is known, its top-level module.
        caller: Option<String>,
        /// What to install for `modules`, within the versions that `package` asks for. Empty if that is not known.
        requirements: Vec<String>,
        /// Whether `package` declares that it needs it.
        declared: bool,
        /// The distribution that should provide it, if that is installed all the same.
        provider: Option<InstalledPackage>,
        /// Whether it can be imported there, so that the run in a log used another Python.
        found: bool,
        /// The folder that `provider` was installed from, if it is an editable install.
        source: Option<String>,
    }

    /// A name, attribute or submodule that the installed release of a package does not have.
    "missing-name" => MissingName {
        /// The module that the program asks for.
        import: String,
        /// The module that lacks it.
        module: String,
        /// What it lacks.
        name: String,
        /// The two, joined by a dot.
        dotted: String,
        /// How the code asks for it.
        form: NameForm,
        /// Whose code asks. None for the user's own.
        package: Option<InstalledPackage>,
        /// That package's label or, if no distribution is known, its top-level module.
        caller: Option<String>,
        /// Whose module it is. None if a log does not tell.
        owner: Option<Owner>,
        /// Whether a package asks it of itself.
        internal: bool,
        /// The distribution of the module, if that is known.
        provider: Option<InstalledPackage>,
        /// Whether the module is part of Python.
        standard: bool,
        /// What became of the name, if its history is known.
        change: Option<NameChange>,
        /// The release of `provider` that made that change.
        changed_in: Option<String>,
        /// What took its place.
        replacement: Option<String>,
        /// The versions of `provider` that have it. None if they are not known.
        agreement: Option<Agreement>,
        /// Where its history is not known: the older releases of `provider` that `package` says it works with.
        earlier: Option<String>,
    }

    /// An attribute that a class or its objects do not have. Only logs show it, and not for Python's own types.
    "missing-attribute" => MissingAttribute {
        /// The class, without its module.
        class: String,
        /// Whether it is asked of an object, and not of the class itself.
        of_object: bool,
        /// What it lacks.
        name: String,
        /// Whose code asks. None for the user's own.
        package: Option<InstalledPackage>,
        /// That package's label or, if no distribution is known, its top-level module.
        caller: Option<String>,
        /// Whether `package` is `provider`.
        internal: bool,
        /// The distribution that changed it, if its history is known.
        provider: Option<InstalledPackage>,
        /// What became of the attribute.
        change: Option<NameChange>,
        /// The release of `provider` that made that change.
        changed_in: Option<String>,
        /// What took its place.
        replacement: Option<String>,
        /// The versions of `provider` that have it.
        agreement: Option<Agreement>,
    }

    /// A keyword argument that a function does not take. Only logs show it.
    "bad-keyword" => BadKeyword {
        /// The function, with its class if that is known.
        function: Option<String>,
        /// The argument's name.
        keyword: String,
        /// Whose code asks. None for the user's own.
        package: Option<InstalledPackage>,
        /// That package's label or, if no distribution is known, its top-level module.
        caller: Option<String>,
        /// Whether `package` is `provider`.
        internal: bool,
        /// The distribution that changed it, if its history is known.
        provider: Option<InstalledPackage>,
        /// What became of the argument.
        change: Option<NameChange>,
        /// The release of `provider` that made that change.
        changed_in: Option<String>,
        /// What took its place.
        replacement: Option<String>,
        /// The versions of `provider` that have it.
        agreement: Option<Agreement>,
        /// Where its history is not known: the older releases of `provider` that `package` says it works with.
        earlier: Option<String>,
    }

    /// A file or folder that takes the place of an installed or standard module.
    "shadowed-module" => ShadowedModule {
        /// The module that the program asks for.
        import: String,
        /// The module that is shadowed.
        module: String,
        /// The file or folder that wins.
        file: String,
        /// The one that loses.
        hidden: String,
        /// Whether the loser is part of Python.
        standard: bool,
        /// Why it wins.
        via: PathEntry,
        /// The entry of the module path that holds it.
        entry: String,
        /// `PYTHONPATH` without that entry.
        rest: String,
        /// Whether the import is known to fail because of it.
        fails: bool,
    }

    /// A module of the project, in a folder that Python does not search when it runs a script that needs it.
    "off-path-module" => OffPathModule {
        /// The module.
        module: String,
        /// The script or notebook.
        script: String,
        /// The folder that holds the module.
        folder: String,
        /// The script's name for `python -m`, if that finds the module from the working folder.
        as_module: Option<String>,
        /// `PYTHONPATH` with the folder in front.
        pythonpath: String,
        /// Whether the code tries to add the folder to `sys.path`, in a form that has no effect.
        added_in_vain: bool,
        /// That call with `str()` around its entry, if the entry is a `Path`.
        mended_call: Option<String>,
        /// Whether the code takes the folder off `sys.path` before the import.
        removed: bool,
        /// Whether no usual way to start the script finds it.
        fails: bool,
    }

    /// A compiled module that is for another version of Python.
    "foreign-extension" => ForeignExtension {
        /// The module that the program asks for.
        import: String,
        /// The compiled file.
        file: String,
        /// The Python that its name gives, such as `3.10`, or else its whole tag.
        built_for: String,
        /// Whose file it is.
        package: Option<InstalledPackage>,
        /// How its folder is on the path.
        via: PathEntry,
        /// That folder.
        entry: String,
        /// `PYTHONPATH` without that entry.
        rest: String,
    }

    /// A compiled module that was built for NumPy 1, under NumPy 2.
    "numpy-abi" => NumpyAbi {
        /// The module that the program asks for.
        import: String,
        /// The compiled file.
        file: String,
        /// Whose file it is.
        package: Option<InstalledPackage>,
        /// The installed NumPy.
        provider: Option<InstalledPackage>,
        /// The versions of NumPy that would work.
        agreement: Agreement,
    }

    /// Code from a protoc older than 3.19, under a protobuf that refuses it.
    "old-protobuf-code" => OldProtobufCode {
        /// The module that the program asks for.
        import: String,
        /// The generated file.
        file: String,
        /// Whose file it is. None for the user's own.
        package: Option<InstalledPackage>,
        /// The installed protobuf.
        provider: Option<InstalledPackage>,
        /// The versions of protobuf that would work.
        agreement: Agreement,
    }

    /// A version that a package checks as it is imported, and refuses.
    "enforced-pin" => EnforcedPin {
        /// The module that the program asks for.
        import: String,
        /// The module that checks.
        module: String,
        /// Whose module it is.
        package: Option<InstalledPackage>,
        /// The distribution that it checks.
        dependency: String,
        /// That distribution, if it is installed.
        provider: Option<InstalledPackage>,
        /// The versions that it accepts.
        range: String,
        /// Those versions, set against the other dependants.
        agreement: Agreement,
    }

    /// A requirement that the installed version breaks, between two packages that are imported.
    "violated-pin" => ViolatedPin {
        /// Whose requirement it is.
        package: InstalledPackage,
        /// What is installed.
        provider: InstalledPackage,
        /// The versions that it asks for.
        range: String,
        /// Those versions, set against the other dependants.
        agreement: Agreement,
        /// Whether a log shows `package` to fail, with no other explanation.
        fails: bool,
    }

    /// A failure in one library that another, much older one called. Only logs show it.
    "drift" => Drift {
        /// The caller.
        package: InstalledPackage,
        /// The month of its release, as YYYY-MM.
        released: String,
        /// The library that failed.
        provider: InstalledPackage,
        /// The month of its release.
        provider_released: String,
        /// Its releases from the caller's time, or the nearest that have a wheel for this Python.
        requirement: String,
    }

    /// A version that code asserts, and that is not the installed one.
    "failed-assert" => FailedAssert {
        /// What it asks for, as an installer takes it.
        requirement: String,
        /// What is installed.
        provider: InstalledPackage,
    }

    /// A shared library that the loader would not find.
    "missing-library" => MissingLibrary {
        /// The module that the program asks for.
        import: String,
        /// Whether the user's own code leads here.
        asked: bool,
        /// The name that the loader looks for.
        library: String,
        /// The file that needs it.
        file: String,
        /// Whose compiled module is being loaded.
        package: Option<InstalledPackage>,
        /// The requirements of `package` that are absent or in another version.
        unmet: Vec<String>,
        /// An installed library of the same name and another version.
        other: Option<String>,
    }

    /// A symbol, or a version of symbols, that the library which the loader picks does not define.
    "missing-symbol" => MissingSymbol {
        /// The module that the program asks for.
        import: String,
        /// The first symbol that is missing. None if a whole version is.
        symbol: Option<String>,
        /// Its version, such as `GLIBCXX_3.4.29`.
        version: Option<String>,
        /// How many are missing.
        count: usize,
        /// The file that needs it.
        file: String,
        /// Whose compiled module is being loaded.
        package: Option<InstalledPackage>,
        /// The library that wins the search, if it is clear which one should define the symbol.
        library: Option<String>,
        /// Why it wins.
        via: Option<LibraryVia>,
        /// Whose library it is.
        provider: Option<InstalledPackage>,
        /// A copy that has the symbol, and loses.
        loser: Option<String>,
        /// Whether it wins only because an earlier import loads it.
        by_order: bool,
        /// The variable in `via` without the entry that finds it.
        rest: String,
        /// The versions of `provider` that its dependants ask for, if the installed one is not among them.
        agreement: Option<Agreement>,
    }

    /// A library that is cut short, or is no library.
    "damaged-library" => DamagedLibrary {
        /// The module that the program asks for. None if no import reaches the file.
        import: Option<String>,
        /// The library.
        file: String,
        /// What is wrong with it.
        damage: String,
        /// Whether it is cut short.
        truncated: bool,
        /// Whose file it is.
        package: Option<InstalledPackage>,
    }

    /// A library for another processor, or for a newer macOS.
    "foreign-library" => ForeignLibrary {
        /// The module that the program asks for.
        import: String,
        /// The library.
        file: String,
        /// What differs.
        difference: Foreignness,
        /// What it was built for.
        built_for: String,
        /// What is here.
        found: String,
        /// Whose file it is.
        package: Option<InstalledPackage>,
    }

    /// Code that locks a mutex in a way that the installed Visual C++ runtime is too old for.
    "old-visual-cpp" => OldVisualCpp {
        /// The file that was built with newer tools.
        file: String,
        /// Whose file it is.
        package: Option<InstalledPackage>,
        /// The `msvcp140.dll` that it gets.
        runtime: String,
        /// That file's version.
        version: String,
    }

    /// Two OpenMP runtimes that one process may load.
    "second-openmp" => SecondOpenmp {
        /// One runtime.
        file: String,
        /// Whose it is.
        package: Option<InstalledPackage>,
        /// The other.
        other: String,
        /// Whose that is.
        provider: Option<InstalledPackage>,
    }

    /// Files that a distribution's RECORD lists, and that are gone.
    "missing-files" => MissingFiles {
        /// The module whose import needs one. None if no import does.
        import: Option<String>,
        /// One of them.
        file: String,
        /// Whose they are.
        package: InstalledPackage,
    }

    /// Two distributions that install different files at one path.
    "overwritten-files" => OverwrittenFiles {
        /// The module whose import fails because of it. None if none does.
        import: Option<String>,
        /// The largest such file.
        file: String,
        /// The distribution whose copy is lost.
        package: InstalledPackage,
        /// The one whose copy is on disk.
        provider: InstalledPackage,
        /// The distributions that require `package`.
        needed_by: Vec<String>,
    }

    /// A `.dist-info` folder that does not say truly what is installed.
    "damaged-metadata" => DamagedMetadata {
        /// The folder.
        folder: String,
        /// The distribution in use of that name.
        package: InstalledPackage,
        /// What is wrong.
        damage: MetadataDamage,
    }

    /// What went wrong under `--deep` without an error or a crash.
    "trial" => Trial {
        /// `torch`, `tensorflow` or `jax`.
        framework: String,
        /// What it was doing last, such as `being imported`.
        step: String,
        /// What went wrong.
        problem: TrialProblem,
    }
}

impl Seen {
    /// The `package` and the `provider` of an observation about imports.
    pub fn installed_packages(&self) -> [Option<&InstalledPackage>; 2] {
        match self {
            Self::MissingModule(MissingModule { package, provider, .. })
            | Self::MissingName(MissingName { package, provider, .. })
            | Self::NumpyAbi(NumpyAbi { package, provider, .. })
            | Self::OldProtobufCode(OldProtobufCode { package, provider, .. })
            | Self::EnforcedPin(EnforcedPin { package, provider, .. })
            | Self::MissingSymbol(MissingSymbol { package, provider, .. })
            | Self::SecondOpenmp(SecondOpenmp { package, provider, .. }) => [package.as_ref(), provider.as_ref()],
            Self::ViolatedPin(ViolatedPin { package, provider, .. })
            | Self::OverwrittenFiles(OverwrittenFiles { package, provider, .. }) => [Some(package), Some(provider)],
            Self::ForeignExtension(ForeignExtension { package, .. })
            | Self::MissingLibrary(MissingLibrary { package, .. })
            | Self::DamagedLibrary(DamagedLibrary { package, .. })
            | Self::ForeignLibrary(ForeignLibrary { package, .. })
            | Self::OldVisualCpp(OldVisualCpp { package, .. }) => [package.as_ref(), None],
            Self::MissingFiles(MissingFiles { package, .. })
            | Self::DamagedMetadata(DamagedMetadata { package, .. }) => [Some(package), None],
            _ => [None, None],
        }
    }
}
