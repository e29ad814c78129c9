"""Rasa's constants."""

# The keys of a message
TEXT = "text"
TEXT_TOKENS = "text_tokens"
INTENT = "intent"
INTENT_NAME_KEY = "name"
INTENT_RANKING_KEY = "intent_ranking"
INTENT_RESPONSE_KEY = "intent_response_key"
PREDICTED_CONFIDENCE_KEY = "confidence"
RESPONSE = "response"
RESPONSE_SELECTOR = RESPONSE_SELECTOR_PROPERTY_NAME = "response_selector"
RESPONSE_IDENTIFIER_DELIMITER = "/"
ACTION_NAME = "action_name"
ACTION_TEXT = "action_text"
METADATA = "metadata"
METADATA_INTENT = "intent"
METADATA_EXAMPLE = "example"
MESSAGE_ATTRIBUTES = [TEXT, INTENT, RESPONSE, ACTION_NAME, ACTION_TEXT, INTENT_RESPONSE_KEY]
TOKENS_NAMES = {key: f"{key}_tokens" for key in MESSAGE_ATTRIBUTES}
LABEL_RANKING_LENGTH = 10

# Entities
ENTITIES = "entities"
EXTRACTOR = "extractor"
ENTITY_ATTRIBUTE_TYPE = "entity"
ENTITY_ATTRIBUTE_VALUE = "value"
ENTITY_ATTRIBUTE_START = "start"
ENTITY_ATTRIBUTE_END = "end"
ENTITY_ATTRIBUTE_TEXT = "text"
ENTITY_ATTRIBUTE_ROLE = "role"
ENTITY_ATTRIBUTE_GROUP = "group"
ENTITY_ATTRIBUTE_CONFIDENCE = "confidence"
ENTITY_ATTRIBUTE_CONFIDENCE_TYPE = "confidence_entity"
ENTITY_ATTRIBUTE_CONFIDENCE_ROLE = "confidence_role"
ENTITY_ATTRIBUTE_CONFIDENCE_GROUP = "confidence_group"
NO_ENTITY_TAG = "O"
SPLIT_ENTITIES_BY_COMMA = "split_entities_by_comma"
PRETRAINED_EXTRACTORS = {"DucklingEntityExtractor", "SpacyEntityExtractor"}

# Features
FEATURE_TYPE_SENTENCE = "sentence"
FEATURE_TYPE_SEQUENCE = "sequence"
FEATURIZER_CLASS_ALIAS = "alias"
DENSE_FEATURIZABLE_ATTRIBUTES = [TEXT, RESPONSE, ACTION_TEXT]
SEQUENCE_FEATURES = "sequence_features"
SENTENCE_FEATURES = "sentence_features"
NUMBER_OF_SUB_TOKENS = "number_of_sub_tokens"

# Dialogue
INTENT_MESSAGE_PREFIX = "/"
EXTERNAL_MESSAGE_PREFIX = "EXTERNAL: "
UTTER_PREFIX = "utter_"
DEFAULT_SENDER_ID = "default"
DEFAULT_NLU_FALLBACK_INTENT_NAME = "nlu_fallback"
USER_INTENT_BACK = "back"
USER_INTENT_OUT_OF_SCOPE = "out_of_scope"
USER_INTENT_RESTART = "restart"
USER_INTENT_SESSION_START = "session_start"
ACTION_BACK_NAME = "action_back"
ACTION_DEACTIVATE_LOOP_NAME = "action_deactivate_loop"
ACTION_DEFAULT_FALLBACK_NAME = "action_default_fallback"
ACTION_LISTEN_NAME = "action_listen"
ACTION_RESTART_NAME = "action_restart"
ACTION_SESSION_START_NAME = "action_session_start"
ACTIVE_LOOP = "active_loop"
REQUESTED_SLOT = "requested_slot"
SESSION_START_METADATA_SLOT = "session_started_metadata"

# Files and servers
DEFAULT_CONFIG_PATH = "config.yml"
DEFAULT_CREDENTIALS_PATH = "credentials.yml"
DEFAULT_DATA_PATH = "data"
DEFAULT_DOMAIN_PATH = "domain.yml"
DEFAULT_ENDPOINTS_PATH = "endpoints.yml"
DEFAULT_MODELS_PATH = "models"
DEFAULT_SERVER_PORT = 5005
DEFAULT_REQUEST_TIMEOUT = 300
BEARER_TOKEN_PREFIX = "Bearer "
DOCS_BASE_URL = "https://rasa.com/docs/rasa"
DOCS_URL_COMPONENTS = f"{DOCS_BASE_URL}/components"
