# Answers staff from a handbook, and takes requests for leave. Try:
#   How many days of vacation do I get?
#   I want to book time off          (then, in the middle of it: Can I carry days over?)
#   Book leave from Monday for three days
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

flows:
  book_leave:
    description: Book time off
    examples: [request leave, I'd like to take a holiday, I need a few days off]
    steps:
      - collect: first_day
        ask: What is your first day off?
        type: date
      - collect: days
        ask: For how many days?
        type: integer
        min: 1
        max: 28
      - collect: sure
        ask: Shall I book {days} day(s) from {first_day}?
        type: boolean
        ask_before_filling: true
      - if: slots.sure
        then:
          - say: Noted, {days} day(s) from {first_day}.
        else:
          - say: I have not booked anything.

  goodbye:
    description: Say goodbye
    examples: [thanks, no thanks, that's all, bye]
    steps:
      - say: Have a good day!

responses:
  utter_default: I don't know. I can answer questions about leave, expenses, the office and IT.
