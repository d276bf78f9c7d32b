"""The classes that a model file may hold, and the tag under which each is stored."""

from importlib import import_module
from typing import Any

from airmend.core.errors import InputError

# A tag never changes once it is released. The class behind it may move, or take another name.
TAGS = {
    "arima": "models.sarimax_search:Arima",
    "arima.order": "models.sarimax_search:Order",
    "calibration": "models.calibration:Calibration",
    "climate": "models.climate:Climate",
    "sarimax": "models.sarimax:SarimaxModel",
    "trees": "models.boosting:Trees",
    "transform": "models.transforms:PowerTransform",
    "weather-encoding": "models.weather:WeatherEncoding",
    "network": "nets.networks:FittedNetwork",
    "network.layout": "nets.networks:NetworkLayout",
    "network.recipe": "nets.recipe:Recipe",
    "network.scaler": "nets.channels:Scaler",
    "network.similarity": "nets.imputation_data:StationSimilarity",
    "filler": "imputation.filler:Filler",
    "filler.training-range": "imputation.episodes:TrainingRange",
    "filler.uncertainty": "imputation.uncertainty:Uncertainty",
    "fill.auto": "imputation.auto.method:AutoFill",
    "fill.auto.corrector": "imputation.auto.corrector:Corrector",
    "fill.auto.global-var": "imputation.auto.smoother:GlobalVar",
    "fill.auto.group": "imputation.auto.partition:StationGroup",
    "fill.auto.local-var": "imputation.auto.smoother:LocalVar",
    "fill.auto.mixture": "imputation.auto.mixture:MixtureNetwork",
    "fill.auto.neighbourhood": "imputation.auto.neighbourhood:Neighbourhood",
    "fill.auto.panel": "imputation.auto.panel:SeriesPanel",
    "fill.auto.weather": "imputation.auto.panel:SharedWeather",
    "fill.dnn": "imputation.methods.networks:DenseFill",
    "fill.ffill": "imputation.methods.baselines:ForwardFill",
    "fill.knn": "imputation.methods.knn:NearestNeighbours",
    "fill.linear": "imputation.methods.baselines:Linear",
    "fill.lstm": "imputation.methods.networks:RollingLstm",
    "fill.masked": "imputation.methods.networks:MaskedFill",
    "fill.mean": "imputation.methods.baselines:Mean",
    "fill.median": "imputation.methods.baselines:Median",
    "fill.mice": "imputation.methods.mice:ChainedEquations",
    "fill.nri": "imputation.methods.nri:RandomImputation",
    "fill.sarimax": "imputation.methods.sarimax:SarimaxFill",
    "fill.seasonal": "imputation.methods.baselines:SeasonalMedian",
    "forecaster": "forecasting.forecaster:Forecaster",
    "forecaster.calibrated": "forecasting.uncertainty.backtest:CalibratedMethod",
    "forecaster.copula": "forecasting.uncertainty.copula:Copula",
    "forecaster.fitted": "forecasting.fitted:FittedModels",
    "forecaster.intervals": "forecasting.uncertainty.intervals:IntervalModel",
    "forecaster.record": "forecasting.episodes:TargetRecord",
    "forecaster.task": "forecasting.method:Task",
    "forecast.auto": "forecasting.auto.method:AutoForecast",
    "forecast.auto.constants": "forecasting.auto.constants:ForecastConstants",
    "forecast.auto.daily-means": "forecasting.auto.seasons:DailyMeans",
    "forecast.auto.ensemble": "forecasting.auto.ensemble:Ensemble",
    "forecast.auto.perceptron": "forecasting.auto.perceptron:Perceptron",
    "forecast.auto.preprocessor": "forecasting.auto.preprocessing:Preprocessor",
    "forecast.auto.regions": "forecasting.auto.regions:Regions",
    "forecast.auto.target": "forecasting.auto.features:TargetStatistics",
    "forecast.best": "forecasting.methods.best:Best",
    "forecast.chronos": "forecasting.methods.chronos:Chronos",
    "forecast.climatology": "forecasting.methods.baselines:Climatology",
    "forecast.network": "forecasting.methods.networks:NeuralForecast",
    "forecast.persistence": "forecasting.methods.baselines:Persistence",
    "forecast.sarimax": "forecasting.methods.sarimax:SarimaxForecast",
    "forecast.seasonal-naive": "forecasting.methods.baselines:SeasonalNaive",
    "interpolator": "spatial.interpolator:Interpolator",
    "interpolator.error-scale": "spatial.intervals:ErrorScale",
    "interpolator.field": "spatial.field:FieldModel",
    "interpolator.intervals": "spatial.intervals:Intervals",
    "interpolator.site-effects": "spatial.covariates:SiteEffects",
    "interpolator.term": "spatial.covariates:Term",
    "variogram": "spatial.variogram:Variogram",
    "estimate.auto": "spatial.auto:AutoKriging",
    "estimate.idw": "spatial.baselines:InverseDistance",
    "estimate.kriging": "spatial.baselines:OrdinaryKriging",
    "estimate.nearest": "spatial.baselines:Nearest",
}
_TAG_AT = {f"airmend.{address}": tag for tag, address in TAGS.items()}


class Stored:
    """A class whose instances may be written to a model file. It needs a row in `TAGS`.

    Every attribute is kept by name, except caches whose names begin with an underscore. Attributes
    may be None, numbers, text, times, durations, numeric arrays, DataFrames, other `Stored`
    objects, and lists, tuples and dicts of those. A new or renamed attribute makes a new format,
    and every released one then needs a migration: see "The model file" in docs/architecture.md.
    """


def tag_of(value: object) -> str | None:
    """The tag of an object's own class; None if it has none, as with a user's subclass."""
    return _TAG_AT.get(f"{type(value).__module__}:{type(value).__name__}")


def class_of(tag: str) -> Any:
    """The class behind a tag. Its module is imported only now."""
    module, name = TAGS[tag].split(":")
    return getattr(import_module(f"airmend.{module}"), name)


def restore(tag: str, state: dict[str, Any]) -> Any:
    """An object with exactly these attributes, made without calling any of its class's code."""
    if tag not in TAGS:
        raise InputError(
            f"The file holds {tag!r:.40}, so it is not an airmend model, or is from a later "
            "release. Upgrade airmend."
        )
    instance = object.__new__(class_of(tag))
    vars(instance).update(state)
    return instance
