# Talk to this bot with `bothost shell`, and check your edits with `bothost validate`.
language: en

# A message starts the flow whose description or examples it resembles.
# "Cancel", "go back" and corrections work in every flow.
flows:
  book_table:
    name: book a table
    description: Book a table
    examples:
      - can I make a reservation?
      - do you have a free table?
      - we would like to come for dinner
      - can we eat with you tonight?
    steps:
      - collect: guests
        ask: For how many guests?
        type: integer
        min: 1
        max: 12
        message: Please give a number from 1 to 12.
      - collect: name
        ask: Under which name?
      - action: book_table

  opening_hours:
    description: Tell the opening hours
    examples: ["when are you open?", "what time do you close?", "are you open on Monday?"]
    steps:
      - say: We are open from noon to 10 pm, Tuesday to Sunday.

  greet:
    description: Greet the user, and say what the bot can do
    examples: [hello, hi there, good morning, help, "what can you do?", "are you a bot?"]
    steps:
      - say: Hello! I can book a table for you, or tell you when we are open.

  thanks:
    description: Answer thanks
    examples: [thanks, thank you very much, cheers]
    steps:
      - say: You're welcome!

  goodbye:
    description: Say goodbye
    examples: [bye, see you later, no thanks, that's all]
    steps:
      - say: Goodbye!

actions:
  book_table: {function: actions.book_table}

responses:
  utter_default: Sorry, I didn't get that. Try "book a table" or "when are you open?"
