# Written by tests/test_bundled.py. `keys` are those of bot.yml.
brokers:
  package: bothost-brokers
  folders: ./host ./plugins/brokers
  layouts: [brokers]
  keys: [event_broker]
channels:
  package: bothost-channels
  folders: ./host ./plugins/channels ./plugins/stores
  channels: [callback, facebook, openai, redis, rest, slack, socketio, sse, telegram, twilio, web, websocket,
    whatsapp]
  keys: [callback, facebook, openai, redis, rest, slack, socketio, sse, telegram, twilio, web, websocket,
    whatsapp]
console:
  package: bothost-console
  folders: ./host ./plugins/console
  channels: [console]
  layouts: [console]
  keys: [console]
core_dst:
  package: bothost-core-dst
  folders: ./host ./plugins/core_dst
  actions: [action_back, action_deactivate_loop, action_default_ask_affirmation, action_default_ask_rephrase,
    action_default_fallback, action_extract_slots, action_listen, action_restart, action_session_start,
    action_two_stage_fallback, action_unlikely_intent, custom, form, function, response, retrieval,
    text]
  components: [RegexMessageHandler]
  layouts: [rasa]
  templates: [basic]
  trackers: [dialogue]
  keys: [action_endpoint, actions, additional_languages, assistant_id, channels, config, e2e_actions,
    entities, forms, importers, imports, intents, language, lock_store, max_actions, nlu, pipeline,
    policies, rasa, recipe, responses, rules, session_config, slots, stories, tracker, tracker_store,
    version]
flows:
  package: bothost-flows
  folders: ./host ./plugins/core_dst ./plugins/flows
  actions: [IntentlessPolicy, flow_default, flow_free_reply]
  components: [AnswerReader, CompactLLMCommandGenerator, FlowMatcher, IntentBasedRouter, LLMCommandGenerator,
    MultiStepLLMCommandGenerator, NLUCommandAdapter, SearchReadyLLMCommandGenerator, SingleStepLLMCommandGenerator]
  layouts: [flow_llm, flows]
  policies: [FlowPolicy]
  keys: [flows]
knowledge:
  package: bothost-knowledge
  folders: ./host ./plugins/knowledge
  actions: [knowledge_answer, knowledge_search]
  commands: [knowledge]
  knowledge: [documents]
  layouts: [knowledge]
  policies: [KnowledgePolicy, WeakIntentPolicy]
  templates: [docs-qa]
  keys: [knowledge]
llm:
  package: bothost-llm
  folders: ./host ./plugins/core_dst ./plugins/llm
  actions: [llm_confirmation, llm_execute, llm_fallback, llm_form, llm_question, llm_reply, llm_task,
    llm_user]
  commands: [simulate]
  layouts: [agent, llms, model_groups, task]
  models: [custom, group, openai, openai-embeddings, openai-rag]
  policies: [ConfirmationPolicy, FollowThroughPolicy, LLMSelector, OpeningPolicy, llm, match, trigger]
  templates: [agent]
  keys: [agent, base_store, channel, llm, llms, model_groups, nlg]
nlu:
  package: bothost-nlu
  folders: ./host ./plugins/nlu
  components: [CRFEntityExtractor, ConveRTFeaturizer, CountVectorsFeaturizer, DIETClassifier, DucklingEntityExtractor,
    Encoder, EntitySynonymMapper, FallbackClassifier, JiebaTokenizer, KeywordIntentClassifier, LanguageModelFeaturizer,
    LexicalSyntacticFeaturizer, LogisticRegressionClassifier, MitieEntityExtractor, MitieFeaturizer,
    MitieIntentClassifier, MitieNLP, MitieTokenizer, RegexEntityExtractor, RegexFeaturizer, ResponseSelector,
    SklearnIntentClassifier, SpacyEntityExtractor, SpacyFeaturizer, SpacyNLP, SpacyTokenizer, WhitespaceTokenizer]
  models: [cross-encoder, onnx]
policies:
  package: bothost-policies
  folders: ./host ./plugins/policies
  policies: [AugmentedMemoizationPolicy, MemoizationPolicy, RulePolicy, TEDPolicy, UnexpecTEDIntentPolicy]
rasa:
  package: bothost-rasa
  folders: ./host ./plugins/channels ./plugins/rasa ./plugins/stores
  channels: [module.Class]
  components: [module.Class]
  keys: [module.Class]
scaffold:
  package: bothost-scaffold
  folders: ./host ./plugins/scaffold
  commands: [new-plugin]
stores:
  package: bothost-stores
  folders: ./host ./plugins/stores
  stores: [mongod, redis, sql]
workbench:
  package: bothost-workbench
  folders: ./host ./plugins/console ./plugins/core_dst ./plugins/stores ./plugins/workbench
  commands: [draw, import, inspect, interactive, replay, test]
workflow:
  package: bothost-workflow
  folders: ./host ./plugins/channels ./plugins/core_dst ./plugins/llm ./plugins/stores ./plugins/workflow
  actions: [workflow]
  channels: [fastgpt]
  layouts: [workflow]
  policies: [AfterWorkflowPolicy, WorkflowPolicy]
  keys: [fastgpt, workflows]
