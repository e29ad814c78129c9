# These messages are answered without the model.
triggers:
- title: Asks for a person
  actions:
  - name: UserUtter
    result: [staff, human]
  - name: utter_staff
