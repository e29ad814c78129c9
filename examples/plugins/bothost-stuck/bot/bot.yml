policies:
  - name: StuckPolicy
    action: utter_call_us
  - name: RulePolicy

pipeline: [name: KeywordIntentClassifier]
nlu:
  - intent: refund
    examples: |
      - refund
responses:
  utter_refund: A refund takes five days.
  utter_call_us: That does not seem to help. Please call us.
rules:
  - rule: refund
    steps: [intent: refund, action: utter_refund]
