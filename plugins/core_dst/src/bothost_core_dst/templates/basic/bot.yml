# Talk to this bot with `bothost shell`, and check your edits with `bothost validate`.
# What users may say is in data/nlu.yml.
language: en

pipeline:
  - name: DIETClassifier
  - name: EntitySynonymMapper
  - name: ResponseSelector
  - name: FallbackClassifier
    threshold: 0.4

policies:
  - name: RulePolicy
  - name: MemoizationPolicy

responses:
  utter_greet:
    - Hello! I can book a table for you, or tell you when we are open.
  utter_help: I can book a table for you, or tell you when we are open.
  utter_hours: We are open from noon to 10 pm, Tuesday to Sunday.
  utter_welcome:
    - You're welcome!
    - My pleasure!
  utter_goodbye: Goodbye!
  utter_ask_guests: For how many guests?
  utter_ask_name: Under which name?
  utter_cancelled: All right, I have dropped that.
  utter_default: Sorry, I didn't get that. Try "book a table" or "when are you open?"

slots:
  guests: any
  name: any

# A form asks for each of its slots with utter_ask_<slot>.
forms:
  booking_form:
    required_slots: [guests, name]
    ignored_intents: [cancel]
    validate:
      guests: {type: integer, min: 1, max: 12, message: Please give a number from 1 to 12.}

actions:
  book_table: {function: actions.book_table}
  forget_booking: {function: actions.forget_booking}

rules:
  - rule: greet
    steps:
      - intent: greet
      - action: utter_greet

  - rule: say what the bot can do
    steps:
      - intent: help
      - action: utter_help

  - rule: give the opening hours
    steps:
      - intent: ask_hours
      - action: utter_hours

  - rule: answer thanks
    steps:
      - intent: thanks
      - action: utter_welcome

  - rule: say goodbye
    steps:
      - intent: goodbye
      - action: utter_goodbye

  - rule: start a booking
    steps:
      - intent: book_table
      - action: booking_form
      - active_loop: booking_form

  - rule: finish a booking
    condition:
      - active_loop: booking_form
    steps:
      - action: booking_form
      - active_loop: null
      - action: book_table

  - rule: drop a booking
    steps:
      - intent: cancel
      - action: action_deactivate_loop
      - active_loop: null
      - action: forget_booking
      - action: utter_cancelled
