"""The limits on sizes, tried in a process that has little memory to spare."""

CAPPED = """
import resource, numpy as np, echocast as ec
random = np.random.default_rng(0)
x, field = ec.datasets.lorenz63(300), ec.datasets.lorenz96(60, 0.01, channels=8)
def spatial(**own):
    fixed = dict(patch=1, halo=2, lags=1, ridge_alpha=1e-3, noise=0, blocks=[ec.Polynomial(1)])
    return ec.SpatialModel(**fixed | own, n_jobs=1)
def classify(units, sequences, classes=2, channels=1):
    data = random.normal(size=(sequences, 3, channels))
    return ec.ESNClassifier(units, n_jobs=1).fit(data, np.arange(sequences) % classes)
def learner(units):
    return ec.ESN(units, density=1e-4, ridge_alpha=1, washout=5, n_jobs=1)
patches, direct = spatial().fit(field), ec.DirectForecaster(4, n_jobs=1).fit(x)
classify(16, 10)
{before}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for job in [{jobs}]:
    try:
        job()
        print("done")
    except (ValueError, MemoryError) as error:
        print("MemoryError" if isinstance(error, MemoryError) else "ValueError", error)
{after}
"""


def outcomes(python, jobs, before="", after=""):
    calls = ", ".join(f"lambda: {job}" for job in jobs)
    script = CAPPED.format(jobs=calls, before=before, after=after)
    return zip(jobs, python(script, OPENBLAS_NUM_THREADS="1").splitlines(), strict=True)


def test_jobs_past_a_limit_are_refused_under_a_cap_on_memory(python):
    causes = {
        "learner(16_379).learn_online(x[:1])": "16,384 features",
        "ec.ESN(9000, layers=2).fit(x)": "16,384 features",
        "ec.ESN(16_379, dtype='float32').fit(x)": "16,384 features",
        "ec.Chain([ec.Polynomial(9), ec.Polynomial(9)]).fit(x)": "limit",
        "spatial(blocks=[ec.Reservoir(16_384)]).fit(field)": "16,384 features",
        "spatial(lags=1001).fit(field)": "lags must be at most 1,000",
        "spatial(halo=2100, blocks='auto').fit(random.normal(size=(60, 4400)))": "at most 4,096",
        "patches.forecast(2**27)": "the forecast would need",
        "classify(65_537, 10)": "at most 65,536",
        "classify(16, 8194, 4097)": "4,097 classes",
        "classify(65_536, 4, channels=3000)": "the input weights would need",
        "classify(16_384, 5000)": "65,536 features for 5,000 sequences",
        "ec.DirectForecaster(4, 20_000).fit(random.normal(size=90_000))": "at most 8,192",
        "direct.forecast(10**9)": "the forecast would need",
        "ec.measures.sample_entropy(x, dim=101)": "at most 100",
        "ec.measures.sample_entropy(np.arange(6e6), dim=100)": "the delay vectors would need",
        "ec.measures.permutation_entropy(x, dim=21)": "at most 20",
    }
    for job, outcome in outcomes(python, causes):
        assert outcome.startswith("ValueError") and causes[job] in outcome, (job, outcome)


def test_jobs_within_the_limits_end_cleanly_under_a_cap_on_memory(python):
    ends = {
        "learner(16_378).learn_online(x)": "2.15 GB",
        "fitted.learn_online(x)": "GB",
        "spatial(blocks=[ec.Reservoir(16_383, 0, 1e-4)]).fit(field)": "2.15 GB",
        "patches.forecast(2**26)": "GiB",
        "classify(4096, 4000)": "Unable to allocate",
        "ec.DirectForecaster(4, 8192).fit(random.normal(size=50_000))": "Unable to allocate",
        "ec.measures.permutation_entropy(random.normal(size=10**5), dim=20)": "done",
        "ec.measures.sample_entropy(x, dim=100)": "done",
    }
    before = "fitted = learner(3000).partial_fit(x[:20]); seen = fitted._engine"
    after = "assert fitted._engine is seen and np.isfinite(patches.forecast(3)).all()"
    for job, outcome in outcomes(python, ends, before, after):
        assert outcome.startswith(("MemoryError", "done")) and ends[job] in outcome, (job, outcome)
