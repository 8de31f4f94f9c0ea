"""`EnhancedESN_FAN`, under the module name that chaotic_library gives it."""

from .estimators.esn_fan import EnhancedESN_FAN

__all__ = ["EnhancedESN_FAN"]
