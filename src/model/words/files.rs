//! The words of observations about scripts, data and models.

words! {
    /// What will come of something that a worker cannot do, gravest first.
    Outlook {
        Fails = "fails",
        /// That rests on a value that is not known.
        MayFail = "may-fail",
        /// Only `fork` saves it.
        NotPortable = "not-portable",
    }

    /// Why Python refuses a text.
    SyntaxProblem {
        Invalid = "invalid",
        Encoding = "encoding",
        Tabs = "tabs",
        /// A line of IPython's in a script.
        Magic = "magic",
        TooNew = "too-new",
    }

    /// What starts workers.
    Starter {
        Process = "Process",
        Pool = "Pool",
        Manager = "Manager",
        ProcessPoolExecutor = "ProcessPoolExecutor",
        DataLoader = "DataLoader",
        TorchSpawn = "torch.multiprocessing.spawn",
        ProcessMap = "process_map",
        Ultralytics = "Ultralytics",
        DatasetsMap = "datasets.map",
        Joblib = "joblib.Parallel",
    }

    /// What sends objects to a worker.
    Pickler {
        Pickle = "pickle",
        Dill = "dill",
        Cloudpickle = "cloudpickle",
    }

    /// Something that pickle sends by name.
    Definition {
        Lambda = "lambda",
        Function = "function",
        Class = "class",
    }

    /// Where a function or class is defined.
    DefinedIn {
        Function = "function",
        Notebook = "notebook",
        /// Under `if __name__ == "__main__"`.
        Guard = "guard",
        /// A lambda at the top level.
        Module = "module",
    }

    /// How a tensor is misused.
    TensorProblem {
        PythonValue = "python-value",
        NoNumpy = "no-numpy",
        BytesAsText = "bytes-as-text",
        PrintedForm = "printed-form",
        /// A `tf.train` list refuses it.
        Feature = "feature",
        /// Refused by old protobuf.
        NumberFeature = "number-feature",
        NestedFeature = "nested-feature",
        TextFeature = "text-feature",
    }

    /// What a value that came from a tensor is.
    TensorForm {
        Symbolic = "symbolic",
        Eager = "eager",
        /// Bytes or a NumPy value.
        Numpy = "numpy",
        /// What `str()` gave.
        Printed = "printed",
    }

    /// The type of a tensor's elements.
    Dtype {
        Str = "string",
        Bool = "bool",
        Int = "int",
        Float = "float",
    }

    /// What calls a function with tensors.
    Tracer {
        PyFunction = "tf.py_function",
        NumpyFunction = "tf.numpy_function",
        DatasetMap = "Dataset.map",
        Function = "tf.function",
        ModelFit = "Model.fit",
    }

    /// A fault in a detection dataset. Causes come before what follows from them, and crashes before quiet harm.
    DatasetFault {
        BadConfig = "bad-config",
        BadKey = "bad-key",
        MovedRoot = "moved-root",
        Misplaced = "misplaced",
        Encoding = "encoding",
        ByteOrderMark = "byte-order-mark",
        DecimalComma = "decimal-comma",
        Separator = "separator",
        NotANumber = "not-a-number",
        Columns = "columns",
        MixedRows = "mixed-rows",
        ClassTooHigh = "class-too-high",
        UnknownCategory = "unknown-category",
        Pixels = "pixels",
        OutOfRange = "out-of-range",
        CentreOutside = "centre-outside",
        CentreAtEdge = "centre-at-edge",
        NotFinite = "not-finite",
        NegativeSize = "negative-size",
        NamesCount = "names-count",
        NoData = "no-data",
        MissingSplit = "missing-split",
        LabelsElsewhere = "labels-elsewhere",
        NoLabels = "no-labels",
        MissingImage = "missing-image",
        UnknownImage = "unknown-image",
        RepeatedId = "repeated-id",
        MissingMask = "missing-mask",
        EmptyLabels = "empty-labels",
        NoValidationLabels = "no-validation-labels",
        StartFolder = "start-folder",
        NegativeClass = "negative-class",
        FractionalClass = "fractional-class",
        NegativeCentre = "negative-centre",
        ZeroSize = "zero-size",
        MixedShapes = "mixed-shapes",
        Fractions = "fractions",
        Corners = "corners",
        OverEdge = "over-edge",
        MissingLabel = "missing-label",
        StrayLabel = "stray-label",
        SlightlyOverEdge = "slightly-over-edge",
    }

    /// How a detection dataset is laid out.
    DatasetFormat {
        Darknet = "darknet",
        Ultralytics = "ultralytics",
        Yolov5 = "yolov5",
        Coco = "coco",
        /// Labels without a configuration.
        Yolo = "yolo",
    }

    /// A program that checks its labels, and leaves out an image with a bad one.
    DatasetLoader {
        Ultralytics = "Ultralytics",
        Yolov5 = "YOLOv5",
    }

    /// Why a model's file cannot be loaded.
    WeightsFault {
        Corrupt = "corrupt",
        /// Of JSON.
        Encoding = "encoding",
        LfsPointer = "lfs-pointer",
        Missing = "missing",
        NotJson = "not-json",
        Truncated = "truncated",
    }

    /// Why a TFRecord file cannot be read to its end.
    RecordFault {
        Corrupt = "corrupt",
        Empty = "empty",
        Missing = "missing",
        Truncated = "truncated",
    }

    /// The type of a feature in a record.
    FeatureType {
        Bytes = "bytes_list",
        Float = "float_list",
        Int64 = "int64_list",
    }
}
