from . import auto as auto
from . import calendar as calendar
from . import classify as classify
from . import datasets as datasets
from . import direct as direct
from . import engine as engine
from . import features as features
from . import intervals as intervals
from . import kalman as kalman
from . import long as long
from . import lrnn as lrnn
from . import measures as measures
from . import online as online
from . import readout as readout
from . import rows as rows
from . import spatial as spatial

available: list[str]
isa: str
compiler: str
eigen: str

def default_threads(cores: int, /) -> int: ...
