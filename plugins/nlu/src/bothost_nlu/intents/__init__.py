"""The featurizers and intent classifiers on offer, under Rasa's names."""

_HOMES = {
    "CountVectorsFeaturizer": "featurizers:BuiltInFeaturizer",
    "LexicalSyntacticFeaturizer": "featurizers:BuiltInFeaturizer",
    "RegexFeaturizer": "featurizers:BuiltInFeaturizer",
    "LanguageModelFeaturizer": "featurizers:BuiltInFeaturizer",
    "ConveRTFeaturizer": "featurizers:BuiltInFeaturizer",
    "SpacyFeaturizer": "featurizers:BuiltInFeaturizer",
    "MitieFeaturizer": "featurizers:BuiltInFeaturizer",
    "MitieNLP": "featurizers:BuiltInFeaturizer",
    "DIETClassifier": "classifiers:DIETClassifier",
    "SklearnIntentClassifier": "classifiers:IntentClassifier",
    "LogisticRegressionClassifier": "classifiers:IntentClassifier",
    "MitieIntentClassifier": "classifiers:IntentClassifier",
    "KeywordIntentClassifier": "keywords:KeywordIntentClassifier",
    "FallbackClassifier": "fallback:FallbackClassifier",
    "ResponseSelector": "selector:ResponseSelector",
}
OFFERS = {name: f"{__name__}.{home}" for name, home in _HOMES.items()}
