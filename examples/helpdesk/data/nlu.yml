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

  - intent: open_ticket
    examples: |
      - open a ticket
      - I want to open a ticket
      - please create a support ticket
      - raise a ticket for me
      - I'd like to report a problem
      - can I file a support request?
      - I have a problem
      - new ticket
      - report an issue
      - log an incident

  - intent: report_problem
    examples: |
      - my laptop won't start
      - the printer is broken
      - the printer keeps jamming
      - my screen stays black
      - the keyboard has stopped working
      - my computer is very slow
      - the mail program crashes when I open it
      - I can't hear anything in calls
      - my phone doesn't charge
      - the shared drive has disappeared
      - I get an error when I save a file
      - I spilled coffee on my laptop
      - the monitor flickers
      - my mouse is not working

  - intent: faq/password
    examples: |
      - I forgot my password
      - how do I reset my password?
      - change my password
      - my password has expired
      - I can't log in
      - I'm locked out of my account
      - password reset
      - I need a new password

  - intent: faq/wifi
    examples: |
      - how do I get on the wifi?
      - what is the wifi network called?
      - connect to the wireless network
      - is there wifi for guests?
      - which network should I join?
      - wifi access for a visitor
      - what's the wifi password?

  - intent: faq/vpn
    examples: |
      - how do I set up the VPN?
      - how can I work from home?
      - connect to the office network remotely
      - where do I get the VPN client?
      - I need remote access
      - VPN instructions

  - intent: faq/hours
    examples: |
      - when are you open?
      - what are the helpdesk's hours?
      - is support there at the weekend?
      - what time do you close?
      - when can I reach a person?
      - opening hours

  - intent: out_of_scope
    examples: |
      - what's the weather like?
      - tell me a joke
      - order me a pizza
      - who won the game last night?
      - book a flight to Rome
      - what is the capital of Peru?
      - play some music
      - how much holiday do I have left?
      - what is the meaning of life?
