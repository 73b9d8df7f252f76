"""Limits on users' input, each set well above what real work needs."""

DEFAULT_SECONDS = 30.0
MAX_DIGITS = 100_000
MAX_WORKER_BYTES = 4 * 2**30
MAX_FORMULA_CHARACTERS = 20_000
MAX_NESTING = 60  # Every later walk over the tree recurses, and Python's stack holds 1,000 frames.
MAX_NUMBER_DIGITS = 4_000  # Of a literal, its exponent included. Python converts up to 4,300 digits to and from text.
MAX_CLAIM_FILE_BYTES = 10 * 2**20
MAX_KERNEL_TERMS = 10_000_000  # In one sum or product of generated code, which holds all its terms at once.
MAX_EXPANDED_NODES = 100_000  # Of a claim with its definitions written out.
MAX_COPIED_NODES = 2_000  # Of a part that a notation repeats, such as the argument of a variance.
MAX_HISTOGRAM_CELLS = 5_000  # A fit's scan holds every cell's probability at each of its points.
MAX_FITTED_PARAMETERS = 3  # The scan that makes a fit global grows exponentially with their number.
MAX_REPLICATIONS = 10_000_000
MAX_STUDY_SETTINGS = 10_000
MAX_STUDY_GROUPS = 10_000  # In one simulated data set.
MAX_STUDY_WORKERS = 1_024
MAX_GROUP_SIZE = 10**12  # The last bit of a variance moves a log Bayes factor by up to n times 1e-16.
MAX_SPAN = 1e100  # The largest mean or spread over the smallest spread. Its square must fit a double, with room.
MAX_EXPANDED_DEPTH = 120
MAX_DEFINITION_DEPTH = 30  # Definitions in terms of definitions.
MAX_DIMENSION = 1_000  # Of a vector or matrix parameter that is written out.
PLOT_FORMATS = (".png", ".svg", ".pdf")
MAX_TABLE_ROWS = 1_000_000
MAX_TABLE_BYTES = 512 * 2**20
MAX_TABLE_CELLS = 50_000_000  # Rows times columns of a data file or frame. A cell takes about 70 bytes while it is read.
MAX_ACCURACY_POINTS = 100_000  # Twenty times as many are drawn at once.
