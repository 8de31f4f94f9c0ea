from . import auto as auto
from . import datasets as datasets
from . import engine as engine
from . import lrnn as lrnn
from . import measures as measures

available: list[str]
isa: str
compiler: str
eigen: str
