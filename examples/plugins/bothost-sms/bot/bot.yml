channels:
  sms:
    token: ${SMS_TOKEN}

pipeline: [name: KeywordIntentClassifier]
nlu:
  - intent: greet
    examples: |
      - hello
responses:
  utter_greet: Hello!
rules:
  - rule: greet
    steps: [intent: greet, action: utter_greet]
