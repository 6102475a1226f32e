"""The classifier worker: gathers features, scores viewings, and learns from them."""

from mindframes_classifier.handlers import live
from mindframes_classifier.handlers.scoring import gather_features, score
from mindframes_shared.bus.subscriptions import Subscription, on_first_use, one_by_one
from mindframes_shared.contracts.learning import (
    ClassifyResponses,
    CompareAudience,
    CompareWithWords,
    EvaluateModels,
    TrainModel,
)
from mindframes_shared.contracts.recordings import (
    ScoreViewing,
    StoredFeatures,
)
from mindframes_shared.runtime.settings import Settings


def subscriptions(_settings: Settings) -> list[Subscription]:
    learning = {
        TrainModel: "train",
        EvaluateModels: "judge",
        CompareWithWords: "weigh",
        CompareAudience: "compare",
        ClassifyResponses: "classify",
    }
    return [
        *live.SUBSCRIPTIONS,
        one_by_one({StoredFeatures: gather_features}, concurrency=8),  # mostly waiting for the store
        one_by_one({ScoreViewing: score}),
        one_by_one(
            {kind: on_first_use(f"{__package__}.handlers.learning:{name}") for kind, name in learning.items()}
        ),
    ]
