//! What the user's scripts, data and models show.

use crate::model::words::{
    DatasetFault, DatasetFormat, DatasetLoader, DefinedIn, Definition, Dtype, FeatureType, Outlook, Pickler,
    RecordFault, Starter, SyntaxProblem, TensorForm, TensorProblem, Tracer, WeightsFault,
};

kinds! {
    /// A script or a notebook's cell that Python would refuse to compile.
    "syntax-error" => SyntaxError {
        /// What the parser expected.
        message: String,
        /// Whether it is in a notebook, whose other cells still run.
        in_notebook: bool,
        /// Why.
        problem: SyntaxProblem,
        /// The first Python that has this syntax, if the chosen one is too old.
        needs_python: Option<String>,
        /// Whether Python refuses it only as a script, and nothing shows that it is one.
        only_if_run: bool,
    }

    /// A script that starts workers from code which a worker runs too when it imports the script.
    "workers-on-import" => WorkersOnImport {
        /// What starts them.
        starter: Starter,
        /// The start method that the code chooses, or else the platform's.
        start_method: String,
        /// What will come of it.
        outlook: Outlook,
    }

    /// A function or class that is sent to a worker, which cannot find it by name.
    "sent-to-worker" => SentToWorker {
        /// What it is.
        what: Definition,
        /// Its name.
        name: String,
        /// Where it is defined.
        defined_in: DefinedIn,
        /// The way to it from the call, such as `dataset.transform`.
        via: String,
        /// As in `workers-on-import`.
        starter: Starter,
        /// As in `workers-on-import`.
        start_method: String,
        /// As in `workers-on-import`.
        outlook: Outlook,
    }

    /// An object from the table `unpicklable` that is sent to a worker.
    "unpicklable-sent" => UnpicklableSent {
        /// The table's `type`.
        r#type: String,
        /// The table's `what`, such as "an open file".
        what: String,
        /// The table's `kind`: `handle`, `lock`, `iterator`, `native` or `other`.
        kind: String,
        /// The call that made it.
        constructor: String,
        /// The distribution that provides it; none for Python's own.
        distribution: Option<String>,
        /// The first release in which it pickles.
        fixed_in: Option<String>,
        /// The user's class that holds it.
        class: Option<String>,
        /// The attribute of that class that holds it.
        attribute: Option<String>,
        /// As in `sent-to-worker`.
        via: String,
        /// As in `workers-on-import`.
        starter: Starter,
        /// What sends it.
        pickler: Pickler,
        /// As in `workers-on-import`.
        start_method: String,
        /// As in `workers-on-import`.
        outlook: Outlook,
    }

    /// Code that asks for a start method which the platform lacks.
    "fork-requested" => ForkRequested {
        /// `fork` or `forkserver`.
        start_method: String,
    }

    /// A tensor, or what came out of one, used as something that it is not.
    "tensor-misuse" => TensorMisuse {
        /// What is wrong.
        problem: TensorProblem,
        /// What it is.
        form: TensorForm,
        /// The type of its elements, if that is known.
        dtype: Option<Dtype>,
        /// What it was given to, such as `.split()` or `tf.train.Int64List`.
        operation: String,
        /// What calls the code; none in plain code.
        inside: Option<Tracer>,
        /// Whether it surely raises.
        is_sure: bool,
    }

    /// One kind of fault in a detection dataset, with its first places as evidence.
    "label-fault" => LabelFault {
        /// Which: `docs/files.md` describes them.
        fault: DatasetFault,
        /// How the dataset is laid out.
        format: DatasetFormat,
        /// The program, if it checks its labels and leaves out an image with a bad one.
        loader: Option<DatasetLoader>,
        /// How many times it occurs.
        count: u64,
        /// In how many files.
        files: u64,
        /// How many labels the dataset has.
        labels: u64,
        /// How many classes it declares.
        classes: Option<u64>,
        /// The lowest class id that its labels use.
        lowest_id: Option<i64>,
        /// The highest.
        highest_id: Option<i64>,
    }

    /// Files of a model that cannot be loaded.
    "broken-weights" => BrokenWeights {
        /// What is wrong.
        fault: WeightsFault,
        /// The first such file's name.
        file: String,
        /// How many files have this fault.
        count: u64,
        /// The first one's size.
        size: Option<u64>,
        /// The size that it should have.
        expected: Option<u64>,
        /// False if transformers loads the model without it, as when the folder has whole safetensors too.
        is_needed: bool,
    }

    /// A tokenizer that can give ids for which the model's embedding has no row.
    "tokens-past-embedding" => TokensPastEmbedding {
        /// The tokenizer's highest id, plus one.
        tokens: u64,
        /// The embedding's rows.
        rows: u64,
        /// The first few tokens without a row.
        examples: Vec<String>,
        /// Whether all of those were added to the vocabulary afterwards.
        are_added: bool,
    }

    /// A special token's id in a model's configuration that is outside the embedding.
    "special-id-out-of-range" => SpecialIdOutOfRange {
        /// Such as `pad_token_id`.
        key: &'static str,
        /// Its value.
        id: i64,
        /// The embedding's rows.
        rows: u64,
        /// `config.json` or `generation_config.json`.
        file: &'static str,
        /// The configuration's `model_type`.
        model_type: Option<String>,
    }

    /// A configuration whose `vocab_size` is not the number of rows in the saved embedding.
    "vocab-size-mismatch" => VocabSizeMismatch {
        /// What `config.json` says.
        vocab_size: u64,
        /// The embedding's rows.
        rows: u64,
        /// How many rows this architecture adds to `vocab_size`.
        extra_rows: u64,
    }

    /// The size of a model's weights.
    "model-weights" => ModelWeights {
        /// As stored.
        bytes: u64,
        /// The type that most of those bytes have, such as `BF16`; none for files other than safetensors.
        dtype: Option<String>,
    }

    /// TFRecord files that cannot be read to their end.
    "broken-tfrecord" => BrokenTfrecord {
        /// What is wrong.
        fault: RecordFault,
        /// The first such file's name.
        file: String,
        /// How many files have this fault.
        count: u64,
        /// Where its first bad record begins, after any decompression.
        offset: u64,
        /// How many good records come before that.
        records: u64,
        /// Whether TensorFlow would read less without raising.
        is_silent: bool,
    }

    /// A feature that has one type in some records and another in others.
    "feature-type-change" => FeatureTypeChange {
        /// The feature's name.
        feature: String,
        /// The type that most records have.
        usual: FeatureType,
        /// How many have it.
        usual_count: u64,
        /// The other type.
        other: FeatureType,
        /// How many have that.
        other_count: u64,
        /// Whether the records are in one file or in shards of one name, and so are surely read together.
        is_one_set: bool,
    }
}
