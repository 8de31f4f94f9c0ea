from .._checks import Array

def error_quantiles(
    errors: Array, probabilities: Array | list[float], horizon: int, span: int
) -> Array:
    """Offsets to add to a forecast, as (probabilities, horizon, channels).

    `errors` is truth minus forecast as (origins, steps, channels), with NaN where there is none.
    The origins lie within `span` rows.
    """
