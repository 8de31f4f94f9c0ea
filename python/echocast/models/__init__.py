"""The estimators that run on the engine. ESN, ESN-F and NG-RC are presets of `FeatureModel`."""

from .esn import ESN
from .esn_fan import EnhancedESN_FAN
from .feature_model import FeatureModel
from .ngrc import NGRC

__all__ = ["ESN", "NGRC", "EnhancedESN_FAN", "FeatureModel"]
