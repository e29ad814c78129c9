rules:
  - rule: greet
    steps:
      - intent: greet
      - action: utter_greet

  - rule: say what the bot can do
    steps:
      - intent: help
      - action: utter_help

  - rule: answer a common question
    steps:
      - intent: faq
      - action: utter_faq

  - rule: answer thanks
    steps:
      - intent: thanks
      - action: utter_welcome

  - rule: say goodbye
    steps:
      - intent: goodbye
      - action: utter_goodbye

  - rule: decline other topics
    steps:
      - intent: out_of_scope
      - action: utter_default
