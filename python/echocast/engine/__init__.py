"""The core of ESN, ESN-F, NG-RC and `FeatureModel`: feature blocks under a linear readout."""
