# Answers staff from a handbook, and takes requests for leave. Try:
#   How many days of vacation do I get?
#   I want to book time off          (then, in the middle of the form: Can I carry days over?)
#   What is the capital of Peru?
knowledge:
  handbook:
    description: Answer a question about leave, expenses, the office or IT.
    sources:
      - {path: docs/, metadata: {team: people}}
      - {path: it/, metadata: {team: it}}

# With a chat model, the bot writes its answers instead of quoting the best passage.
# llms:
#   main: {type: openai, model: some-model, apibase: "http://127.0.0.1:8080/v1", key: "${LLM_KEY}"}

pipeline:
  - name: KeywordIntentClassifier
    case_sensitive: false

nlu:
  - intent: book_leave
    examples: |
      - book time off
      - book leave
      - request leave

slots:
  first_day: any
  last_day: any

forms:
  leave_form:
    required_slots: [first_day, last_day]

rules:
  - rule: Start a request for leave
    steps:
      - intent: book_leave
      - action: leave_form
      - active_loop: leave_form
  - rule: Confirm the request
    condition:
      - active_loop: leave_form
    steps:
      - action: leave_form
      - active_loop: null
      - action: utter_booked

responses:
  utter_ask_first_day: What is your first day off?
  utter_ask_last_day: And your last?
  utter_booked: Noted, from {first_day} to {last_day}.
  utter_default: I don't know. I can answer questions about leave, expenses, the office and IT.
