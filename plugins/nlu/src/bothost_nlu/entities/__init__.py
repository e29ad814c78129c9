"""The tokenizers and entity extractors on offer, under Rasa's names."""

OFFERS = {
    "WhitespaceTokenizer": "bothost_nlu.tokenizers:WhitespaceTokenizer",
    "JiebaTokenizer": "bothost_nlu.tokenizers:JiebaTokenizer",
    "SpacyTokenizer": "bothost_nlu.tokenizers:StandInTokenizer",
    "MitieTokenizer": "bothost_nlu.tokenizers:StandInTokenizer",
    "CRFEntityExtractor": "bothost_nlu.entities.crf:CRFEntityExtractor",
    "MitieEntityExtractor": "bothost_nlu.entities.crf:MitieEntityExtractor",
    "RegexEntityExtractor": "bothost_nlu.entities.regexes:RegexEntityExtractor",
    "EntitySynonymMapper": "bothost_nlu.entities.synonyms:EntitySynonymMapper",
    "SpacyNLP": "bothost_nlu.entities.spacy:SpacyNLP",
    "SpacyEntityExtractor": "bothost_nlu.entities.spacy:SpacyEntityExtractor",
    "DucklingEntityExtractor": "bothost_nlu.entities.duckling:DucklingEntityExtractor",
}
