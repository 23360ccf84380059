#include "verifiers/active/pickle/imports.h"

#include "base/text/text.h"

#include <string.h>

/* A package stands for all the modules beneath it too: libraries move their classes around. */
struct imports {
    const char *packages;
    const char *names; /* NULL for all */
};

/* Always by name, since a module also offers whatever it has imported itself. */
static const struct imports safe[] = {
    {"builtins __builtin__",
     "bool bytearray bytes complex dict float frozenset int list long object range set slice str "
     "tuple unicode xrange Ellipsis NotImplemented"},
    {"builtins __builtin__ exceptions",
     "Exception AssertionError AttributeError IndexError KeyError OSError RuntimeError TypeError "
     "ValueError ZeroDivisionError"},
    {"copyreg copy_reg", "_reconstructor __newobj__ __newobj_ex__"},
    {"_codecs", "encode"},
    {"collections", "ChainMap Counter OrderedDict UserDict UserList UserString defaultdict deque"},
    {"array", "array _array_reconstructor"},
    {"datetime", "date datetime time timedelta timezone tzinfo"},
    {"decimal _pydecimal", "Decimal"},
    {"fractions", "Fraction"},
    {"uuid", "UUID SafeUUID"},
    {"re", "_compile"},
    {"time", "struct_time"},
    {"os posix", "stat_result terminal_size"},
    {"types", "SimpleNamespace"},
    {"argparse", "Namespace"},
    {"random", "Random"},
    {"ipaddress", "IPv4Address IPv4Network IPv6Address IPv6Network"},
    {"pathlib", "Path PosixPath PurePath PurePosixPath PureWindowsPath WindowsPath"},
    {"zoneinfo", "ZoneInfo ZoneInfo._unpickle"},
    {"pytz", "_UTC _p FixedOffset"},
    {"dateutil", "_ttinfo relativedelta tzfile tzlocal tzoffset tzutc weekday"},
    {"numpy",
     "_frombuffer _mareconstruct _reconstruct dtype matrix ndarray recarray record scalar "
     "MaskedArray bool bool_ bytes_ complex64 complex128 datetime64 float16 float32 float64 int8 "
     "int16 int32 int64 intc longlong object_ str_ timedelta64 uint8 uint16 uint32 uint64 "
     "__bit_generator_ctor __generator_ctor __randomstate_ctor MT19937 "
     "PCG64 PCG64DXSM Philox SFC64 SeedSequence"},
    {"numpy",
     "MaskedConstant Polynomial _convert_to_stringdtype_kwargs clongdouble complex256 exp expm1 "
     "float128 log log1p longdouble mean poly1d sqrt ulonglong void"},
    {"scipy.sparse",
     "bsr_array bsr_matrix coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix "
     "dia_array dia_matrix dok_array dok_matrix lil_array lil_matrix"},
    {"pandas",
     "DataFrame Series BlockManager SingleBlockManager _unpickle_block new_block Index "
     "CategoricalIndex DatetimeIndex Float64Index Int64Index IntervalIndex MultiIndex PeriodIndex "
     "RangeIndex TimedeltaIndex UInt64Index _new_Index _new_DatetimeIndex _new_IntervalIndex "
     "_new_PeriodIndex FrozenList FrozenNDArray NDArrayBacked IntervalMixin "
     "ArrowStringArray BooleanArray Categorical DatetimeArray FloatingArray IntegerArray "
     "IntervalArray PeriodArray StringArray TimedeltaArray BooleanDtype CategoricalDtype "
     "DatetimeTZDtype Float32Dtype Float64Dtype Int8Dtype Int16Dtype Int32Dtype Int64Dtype "
     "IntervalDtype PeriodDtype StringDtype UInt8Dtype UInt16Dtype UInt32Dtype UInt64Dtype "
     "Interval NA Period Timedelta Timestamp _nat_unpickle __nat_unpickle _timedelta_unpickle "
     "_unpickle_timestamp BusinessDay Day Hour Micro Milli Minute MonthBegin MonthEnd Nano "
     "QuarterBegin QuarterEnd Second Week YearBegin YearEnd"},
    {"pandas",
     "ArrowDtype ArrowExtensionArray BQuarterBegin BQuarterEnd BYearBegin BYearEnd BlockIndex "
     "BusinessHour BusinessMonthBegin BusinessMonthEnd CustomBusinessDay DateOffset IntIndex "
     "NumpyEADtype NumpyExtensionArray PandasArray PandasDtype SemiMonthBegin SemiMonthEnd "
     "SparseArray SparseDtype WeekOfMonth"},
    {"pyarrow.lib", "_restore_array chunked_array py_buffer type_for_alias"},
    {"torch",
     "_rebuild_device_tensor_from_numpy _rebuild_from_type_v2 _rebuild_meta_tensor_no_storage "
     "_rebuild_nested_tensor _rebuild_parameter _rebuild_parameter_with_state _rebuild_qtensor "
     "_rebuild_sparse_tensor _rebuild_tensor _rebuild_tensor_v2 _rebuild_tensor_v3 _get_layout "
     "BFloat16Storage BoolStorage ByteStorage CharStorage ComplexDoubleStorage ComplexFloatStorage "
     "DoubleStorage FloatStorage HalfStorage IntStorage LongStorage QInt8Storage QInt32Storage "
     "QUInt8Storage ShortStorage TypedStorage UntypedStorage Parameter Size Tensor device bfloat16 "
     "bool complex64 complex128 float8_e4m3fn float8_e5m2 float16 float32 float64 int8 int16 int32 "
     "int64 uint8 uint16 uint32 uint64 qint8 quint8 per_channel_affine per_tensor_affine"},
    /* Not ParameterDict, which looks up any attribute that its state names. */
    {"torch.nn.modules",
     "AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d "
     "AdaptiveMaxPool3d AlphaDropout AvgPool1d AvgPool2d AvgPool3d BCELoss BCEWithLogitsLoss "
     "BatchNorm1d BatchNorm2d BatchNorm3d Bilinear Conv1d Conv2d Conv3d ConvTranspose1d "
     "ConvTranspose2d ConvTranspose3d CrossEntropyLoss Dropout Dropout2d ELU Embedding "
     "EmbeddingBag Flatten GELU GLU GRU GRUCell GroupNorm Hardsigmoid Hardswish Hardtanh Identity "
     "InstanceNorm1d InstanceNorm2d InstanceNorm3d L1Loss LSTM LSTMCell LayerNorm LeakyReLU "
     "Linear LogSoftmax MSELoss MaxPool1d MaxPool2d MaxPool3d Mish ModuleDict ModuleList "
     "MultiheadAttention NLLLoss NonDynamicallyQuantizableLinear PReLU ParameterList PixelShuffle "
     "RMSNorm RNN RNNCell ReLU ReLU6 ReflectionPad2d SELU Sequential SiLU Sigmoid Softmax "
     "Softplus Tanh Transformer TransformerDecoder TransformerDecoderLayer TransformerEncoder "
     "TransformerEncoderLayer Unflatten Upsample ZeroPad2d"},
    {"torch.nn.functional torch._C._nn", "gelu relu"},
    {"torch.jit._pickle",
     "build_boollist build_doublelist build_intlist build_tensorlist restore_type_tag"},
    {"torch.optim", "Adadelta Adagrad Adam AdamW Adamax NAdam RAdam RMSprop SGD"},
    {"babel", "Alias DateTimePattern Locale LocaleDataDict NumberPattern"},
    {"scipy.interpolate", "BSpline _BSpline"},
    /*
     * Not those that call any method that their state names, as _Scorer and StackingClassifier do.
     */
    {"sklearn",
     "ARDRegression AbsoluteError AdaBoostClassifier AdaBoostRegressor AdamOptimizer "
     "AdditiveChi2Sampler AffinityPropagation AgglomerativeClustering BaggingClassifier "
     "BaggingRegressor BallTree BayesianGaussianMixture BayesianRidge BernoulliNB BernoulliRBM "
     "Binarizer BinomialDeviance Birch BisectingKMeans Bunch CCA CalibratedClassifierCV "
     "CategoricalNB ClassicalMDS ClassifierChain ColumnTransformer ComplementNB ConstantKernel "
     "CountVectorizer CyAbsoluteError CyExponentialLoss CyHalfBinomialLoss CyHalfGammaLoss "
     "CyHalfMultinomialLoss CyHalfPoissonLoss CyHalfSquaredError CyHalfTweedieLoss "
     "CyHalfTweedieLossIdentity CyHuberLoss CyPinballLoss DBSCAN DecisionTreeClassifier "
     "DecisionTreeRegressor DictVectorizer DictionaryLearning DotProduct DummyClassifier "
     "DummyRegressor ElasticNet ElasticNetCV EllipticEnvelope EmpiricalCovariance "
     "EuclideanDistance EuclideanDistance64 ExpSineSquared ExponentialLoss Exponentiation "
     "ExtraTreeClassifier ExtraTreeRegressor ExtraTreesClassifier ExtraTreesRegressor "
     "FactorAnalysis FastICA FeatureAgglomeration FeatureHasher FeatureUnion FunctionTransformer "
     "GammaRegressor GaussianMixture GaussianNB GaussianProcessClassifier "
     "GaussianProcessRegressor GaussianRandomProjection GenericUnivariateSelect "
     "GradientBoostingClassifier GradientBoostingRegressor GraphicalLasso GraphicalLassoCV "
     "GridSearchCV GroupKFold GroupShuffleSplit HDBSCAN HalfBinomialLoss HalfGammaLoss "
     "HalfLogitLink HalfMultinomialLoss HalfPoissonLoss HalfSquaredError HalfTweedieLoss "
     "HalfTweedieLossIdentity HalvingGridSearchCV HalvingRandomSearchCV HashingVectorizer "
     "HaversineDistance HaversineDistance64 Hinge HistGradientBoostingClassifier "
     "HistGradientBoostingRegressor HuberLoss HuberLossFunction HuberRegressor IdentityLink "
     "IncrementalPCA Interval IsolationForest Isomap IsotonicRegression IterativeImputer "
     "KBinsDiscretizer KDTree KFold KMeans KNNImputer KNeighborsClassifier KNeighborsRegressor "
     "KNeighborsTransformer KernelCenterer KernelDensity KernelPCA KernelRidge LabelBinarizer "
     "LabelEncoder LabelPropagation LabelSpreading Lars LarsCV Lasso LassoCV LassoLars "
     "LassoLarsCV LassoLarsIC LatentDirichletAllocation LeastAbsoluteError LeastSquaresError "
     "LeaveOneOut LedoitWolf LinearDiscriminantAnalysis LinearRegression LinearSVC LinearSVR "
     "LocalOutlierFactor LocallyLinearEmbedding Log LogLink LogisticRegression "
     "LogisticRegressionCV LogitLink MDS MLPClassifier MLPRegressor ManhattanDistance "
     "ManhattanDistance64 Matern MaxAbsScaler MeanShift MetadataRequest MethodMetadataRequest "
     "MinCovDet MinMaxScaler MiniBatchDictionaryLearning MiniBatchKMeans MiniBatchNMF "
     "MiniBatchSparsePCA MinkowskiDistance MinkowskiDistance64 MissingIndicator ModifiedHuber "
     "MultiLabelBinarizer MultiOutputClassifier MultiOutputRegressor MultiTaskElasticNet "
     "MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV MultinomialDeviance MultinomialLogit "
     "MultinomialNB NMF NearestCentroid NearestNeighbors NeighborhoodComponentsAnalysis "
     "Normalizer NuSVC NuSVR Nystroem OAS OPTICS OneClassSVM OneHotEncoder OneVsOneClassifier "
     "OneVsRestClassifier OrdinalEncoder OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV "
     "OutputCodeClassifier PCA PLSCanonical PLSRegression PLSSVD PassiveAggressiveClassifier "
     "PassiveAggressiveRegressor PatchExtractor Perceptron PinballLoss Pipeline PoissonRegressor "
     "PolynomialCountSketch PolynomialFeatures PowerTransformer Product "
     "QuadraticDiscriminantAnalysis QuantileLossFunction QuantileRegressor QuantileTransformer "
     "RANSACRegressor RBF RBFSampler RFE RFECV RadiusNeighborsClassifier RadiusNeighborsRegressor "
     "RadiusNeighborsTransformer RandomForestClassifier RandomForestRegressor "
     "RandomTreesEmbedding RandomizedSearchCV RationalQuadratic RegressorChain RepeatedKFold "
     "RepeatedStratifiedKFold Ridge RidgeCV RidgeClassifier RidgeClassifierCV RobustScaler "
     "SGDClassifier SGDOneClassSVM SGDOptimizer SGDRegressor SVC SVR SelectFdr SelectFpr "
     "SelectFromModel SelectFwe SelectKBest SelectPercentile SelfTrainingClassifier "
     "SequentialFeatureSelector ShrunkCovariance ShuffleSplit SimpleImputer SkewedChi2Sampler "
     "SparseCoder SparsePCA SparseRandomProjection SpectralBiclustering SpectralClustering "
     "SpectralCoclustering SpectralEmbedding SplineTransformer SquaredHinge SquaredLoss "
     "StandardScaler StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit Sum TSNE "
     "TargetEncoder TfidfTransformer TfidfVectorizer TheilSenRegressor TimeSeriesSplit "
     "TransformedTargetRegressor Tree TreePredictor TruncatedSVD TweedieRegressor "
     "VarianceThreshold VotingClassifier VotingRegressor WhiteKernel _BinMapper "
     "_BinaryGaussianProcessClassifierLaplace _BisectingTree _CFNode _CFSubcluster "
     "_CalibratedClassifier _ConstantPredictor _ImputerTriplet _PassthroughScorer _PredictScorer "
     "_ProbaScorer _RemainderColsList _SigmoidCalibration _ThresholdScorer _kmeans_single_elkan "
     "_kmeans_single_lloyd _passthrough_scorer accuracy_score balanced_accuracy_score chi2 "
     "f1_score f_classif f_regression log_loss make_column_selector mean_absolute_error "
     "mean_squared_error mutual_info_classif mutual_info_regression newObj precision_score "
     "r2_score recall_score roc_auc_score"},
};

static const struct imports dangerous[] = {
    {"os posix nt subprocess _posixsubprocess _winapi commands popen2 pty pipes sys shutil signal "
     "socket _socket ssl asyncio multiprocessing _thread thread ctypes _ctypes cffi mmap winreg "
     "importlib _frozen_importlib _frozen_importlib_external imp _imp zipimport pkgutil runpy site "
     "code codeop py_compile compileall bdb pdb profile cProfile timeit trace doctest pydoc "
     "idlelib "
     "pickle _pickle cPickle marshal shelve webbrowser http.client httplib urllib.request urllib2 "
     "ftplib smtplib telnetlib xmlrpc pip ensurepip venv setuptools distutils tempfile gc "
     "_osx_support _aix_support _pyrepl "
     "numpy.testing torch._inductor.codecache torch.jit.unsupported_tensor_ops "
     "numpy.f2py numpy.distutils numpy.ctypeslib torch.hub torch.utils.cpp_extension "
     "torch.utils.collect_env torch.utils.bottleneck",
     NULL},
    {"builtins __builtin__",
     "__import__ apply breakpoint compile delattr eval exec execfile file getattr globals input "
     "locals open reload setattr vars"},
    {"operator _operator", "attrgetter call methodcaller"},
    {"types", "CodeType FunctionType"},
    {"io _io codecs", "FileIO open open_code"},
    {"platform", "popen _syscmd_ver"},
    {"uuid", "_get_command_stdout _popen"},
    {"urllib", "urlopen urlretrieve"},
    {"requests httpx", "delete get post put request"},
    {"logging.config", "dictConfig fileConfig listen"},
    {"dill cloudpickle joblib",
     "load loads _create_code _create_function _import_module _make_function subimport"},
    {"numpy", "fromfile load loads memmap runstring save savetxt"},
    {"pandas", "eval read_pickle"},
    {"torch", "load load_library save"},
    {"imaplib", "IMAP4_stream"},
    {"yaml", "load unsafe_load"},
    {"sympy", "sympify"},
};

/* Attributes that lead from any object to the whole interpreter. */
#define ESCAPES \
    "__builtins__ __code__ __dict__ __getattribute__ __globals__ __import__ __subclasses__"

enum match {
    MATCH_WHOLE,
    MATCH_BENEATH_TOO, /* a word may be only the leading components of a dotted path */
};

static bool matches(const char *path, const char *words, enum match match)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (strncmp(path, words, length) == 0 &&
            (path[length] == '\0' || (match == MATCH_BENEATH_TOO && path[length] == '.'))) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

bool pickle_name_is_one_of(const char *name, const char *words)
{
    return matches(name, words, MATCH_WHOLE);
}

static bool is_listed(const struct imports *list, size_t count, const char *module,
                      const char *name, enum match match)
{
    for (size_t i = 0; i < count; i++) {
        if (matches(module, list[i].packages, MATCH_BENEATH_TOO) &&
            (!list[i].names || matches(name, list[i].names, match))) {
            return true;
        }
    }
    return false;
}

/* A dotted name walks attributes, so `glob` with `os.system` is as good as `os` with `system`. */
static bool is_dangerous(const char *module, const char *name)
{
    while (!is_listed(dangerous, COUNT_OF(dangerous), module, name, MATCH_BENEATH_TOO) &&
           !matches(name, ESCAPES, MATCH_BENEATH_TOO)) {
        const char *dot = strchr(name, '.');
        if (!dot) {
            return false;
        }
        module = name + (name[0] == '_' && name[1] != '_'); /* as in `import os as _os` */
        name = dot + 1;
    }
    return true;
}

/* Cython makes each of its classes through a function that is named after it. */
static const char *without_cython_prefix(const char *name)
{
    static const char prefix[] = "__pyx_unpickle_";
    return text_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

bool pickle_name_is_safe_somewhere(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(safe); i++) {
        if (matches(without_cython_prefix(name), safe[i].names, MATCH_WHOLE)) {
            return true;
        }
    }
    return false;
}

/* To import one of these from a package is to run a program or a test. */
static bool is_script(const char *module)
{
    for (const char *dot = module; (dot = strchr(dot, '.'));) {
        if (matches(++dot, "__main__ conftest distutils f2py setup testing tests",
                    MATCH_BENEATH_TOO)) {
            return true;
        }
    }
    return false;
}

enum import_risk pickle_import_risk(const char *module, const char *name)
{
    if (!is_script(module) &&
        is_listed(safe, COUNT_OF(safe), module, without_cython_prefix(name), MATCH_WHOLE)) {
        return IMPORT_SAFE;
    }
    return is_dangerous(module, name) ? IMPORT_DANGEROUS : IMPORT_UNKNOWN;
}
