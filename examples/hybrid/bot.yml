# A bicycle shop. One conversation can use all of these:
#   hello                               a rule
#   I want to book a repair             a flow
#   How long is the warranty on frames? knowledge
#   What would you pay for my old bike? a workflow, as the step of a flow

# It needs no chat model, but understands more with one.
# llms:
#   main: {model: some-model, apibase: "http://127.0.0.1:8080/v1", key: "${LLM_KEY}"}

flows:
  book_repair:
    name: book a repair
    description: Book a repair of the customer's bicycle
    examples:
      - can you fix my bike?
      - something is wrong with my bike
      - my brakes are broken
      - I have a flat tyre
    steps:
      - collect: email
        ask: What is your e-mail address?
        type: email
        message: That doesn't look like an e-mail address.
      - collect: day
        ask: Monday, Wednesday or Friday?
        choices: [Monday, Wednesday, Friday]
        message: The workshop is open on Monday, Wednesday and Friday.
      - say: Bring it in on {day}. We will write to {email} when it is ready.

  sell_bike:
    name: sell a bike
    description: Make an offer for the customer's used bicycle
    examples: ["what would you pay for my old bike?", I want to sell my bike, trade in]
    steps:
      - action: trade_in

  goodbye:
    description: Say goodbye
    examples: [thanks, no thanks, that's all, bye]
    steps:
      - say: Have a good day!

knowledge:
  shop:
    description: Answer a question about the warranty, deliveries or opening hours.
    sources: [docs/]

workflows:
  trade_in: {file: workflows/trade_in.yml}

slots:
  offer: any # the workflow sets it

pipeline:
  - name: KeywordIntentClassifier
    case_sensitive: false

nlu:
  - intent: greet
    examples: |
      - hello
      - good morning

rules:
  - rule: Greet
    steps:
      - intent: greet
      - action: utter_greet

responses:
  utter_greet: Hello! I can book a repair, answer questions, or make an offer for your old bike.
