"""The scikit-learn estimators. Each checks its arguments and hands the work to a core or block."""
