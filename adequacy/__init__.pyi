from . import datasets as datasets
from .analysis.many import analyse_many as analyse_many
from .analysis.planning import power as power
from .analysis.run import analyse as analyse
from .confidence_sets.sets import check as check
from .confidence_sets.sets import confidence_set as confidence_set
from .errors import InputError as InputError
from .family.estimate import fit_family as fit_family
from .likelihoods.duplicates import precision as precision
from .likelihoods.fitting import fit as fit
from .models.base import Estimator as Estimator
from .models.base import Model as Model
from .models.base import Residuals as Residuals
from .models.simulation import simulate as simulate
from .numerics.profile import Profile as Profile
from .pairs.data import Pairs as Pairs
from .pairs.reading.files import read_many as read_many
from .pairs.reading.files import read_pairs as read_pairs
from .report import plots as plots

__version__: str
