"""The featurizers and intent classifiers on offer, under Rasa's names."""

LEARNED = {
    "DIETClassifier": "classifiers:DIETClassifier",
    "SklearnIntentClassifier": "classifiers:IntentClassifier",
    "LogisticRegressionClassifier": "classifiers:IntentClassifier",
    "MitieIntentClassifier": "classifiers:IntentClassifier",
}
_HOMES = {
    "RegexFeaturizer": "featurizers:RegexFeaturizer",
    "CountVectorsFeaturizer": "featurizers:NgramStandIn",
    "LexicalSyntacticFeaturizer": "featurizers:NgramStandIn",
    "LanguageModelFeaturizer": "featurizers:LanguageModelFeaturizer",
    "ConveRTFeaturizer": "featurizers:EncoderStandIn",
    "SpacyFeaturizer": "featurizers:EncoderStandIn",
    "MitieFeaturizer": "featurizers:EncoderStandIn",
    "MitieNLP": "featurizers:EncoderStandIn",
    **LEARNED,
    "KeywordIntentClassifier": "keywords:KeywordIntentClassifier",
    "FallbackClassifier": "fallback:FallbackClassifier",
    "ResponseSelector": "selector:ResponseSelector",
}
OFFERS = {name: f"{__name__}.{home}" for name, home in _HOMES.items()}
