# Give each intent several ways to say it. `answer` keeps replies to the form from looking like `cancel`.
nlu:
  - intent: greet
    examples: |
      - hi
      - hello
      - hey
      - hello there
      - hi there
      - good morning
      - good afternoon
      - good evening
      - hey, anyone there?
      - hiya

  - intent: goodbye
    examples: |
      - bye
      - goodbye
      - see you
      - see you later
      - that's all, bye
      - have a nice day
      - good night
      - I have to go

  - intent: thanks
    examples: |
      - thanks
      - thank you
      - thanks a lot
      - thank you very much
      - great, thanks
      - much appreciated
      - cheers
      - thx
      - that helped, thank you

  - intent: help
    examples: |
      - help
      - I need help
      - what can you do?
      - how can you help me?
      - what are my options?
      - how does this work?
      - who are you?
      - what can I ask you?
      - are you a bot?

  - intent: cancel
    examples: |
      - cancel
      - stop
      - never mind
      - forget it
      - cancel that
      - I changed my mind
      - please stop
      - I don't want to go on
      - quit

  - intent: book_table
    examples: |
      - book a table
      - I'd like to book a table
      - can I make a reservation?
      - reserve a table for me
      - I want to reserve a table
      - do you have a free table?
      - make a booking
      - we would like to come for dinner

  - intent: ask_hours
    examples: |
      - when are you open?
      - what are your opening hours?
      - are you open on Monday?
      - what time do you close?
      - when do you open?
      - are you open today?
      - opening times
      - how late are you open?

  - intent: answer
    examples: |
      - 2
      - 4
      - 10
      - six
      - three of us
      - Maria
      - John Smith
      - Chen
      - Priya Patel
      - it's under Garcia
      - my name is Sam
