# A bicycle shop. One conversation can use all of these:
#   hello                               a rule, with no model call
#   I want to book a repair             a validated form, started by a rule
#   How long is the warranty on frames? knowledge, chosen by the LLM selector
#   What would you pay for my old bike? a workflow, chosen by the LLM selector
# Set LLM_URL, LLM_MODEL and LLM_KEY for any OpenAI-compatible server.
llms:
  main: {model: "${LLM_MODEL}", apibase: "${LLM_URL}", key: "${LLM_KEY}"}

agent:
  system:
    description: You work at the counter of a small bicycle shop.

knowledge:
  shop:
    description: Answer a question about the warranty, deliveries or opening hours.
    sources: [docs/]

workflows:
  trade_in:
    file: flows/trade_in.yml
    description: Make an offer for the customer's used bicycle.

pipeline:
  - name: KeywordIntentClassifier
    case_sensitive: false

nlu:
  - intent: greet
    examples: |
      - hello
      - good morning
  - intent: book_repair
    examples: |
      - book a repair

slots:
  email: any
  day: any
  offer: any # the workflow sets it, and reads `email`

forms:
  repair_form:
    required_slots: [email, day]
    validate:
      email: {type: email, message: That doesn't look like an e-mail address.}
      day: {choices: [Monday, Wednesday, Friday], message: The workshop is closed on that day.}

rules:
  - rule: Greet
    steps:
      - intent: greet
      - action: utter_greet
  - rule: Start a booking
    steps:
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form
  - rule: Confirm the booking
    condition:
      - active_loop: repair_form
    steps:
      - action: repair_form
      - active_loop: null
      - action: utter_booked

responses:
  utter_greet: Hello! I can book a repair, answer questions, or make an offer for your old bike.
  utter_ask_email: What is your e-mail address?
  utter_ask_day: Monday, Wednesday or Friday?
  utter_booked: Bring it in on {day}. We will write to {email} when it is ready.
