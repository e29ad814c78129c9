# Run these with: bothost test
stubs:
  # The real action writes to the ticket file.
  open_ticket:
    respond: utter_ticket_opened
    variables: {reference: A1B2C3}

conversations:
  - conversation: answers a common question
    steps:
      - user: I can't remember my password
        intent: faq/password
        bot: {contains: Forgot password}

  - conversation: opens a ticket, and asks again after a bad address
    steps:
      - user: I'd like to open a ticket
        bot: What is your e-mail address?
      - user: ada at home
        bot:
          - That doesn't look like an e-mail address.
          - What is your e-mail address?
        slots: {email: null}
      - user: ada@example.com
        bot: What is going wrong?
      - user: the printer is on fire
        bot: {buttons: [Low, Normal, High]}
        slots: {problem: the printer is on fire}
      - user: high
        bot:
          - Ticket A1B2C3 is open, with high priority. We will write to ada@example.com.
          - Is there anything else I can do for you?

  - conversation: drops a ticket on request
    slots: {email: ada@example.com}
    steps:
      - user: open a ticket
        bot: What is going wrong?
      - user: cancel
        bot: OK, I have stopped "open a ticket".

  - conversation: does not confirm a ticket that could not be saved
    slots: {email: ada@example.com, problem: no sound}
    stubs:
      open_ticket: {error: the disk is full}
    steps:
      - user: open a ticket
      - user: low
        bot:
          - {contains: something went wrong}
          - Is the priority low, normal or high?

nlu:
  - intent: faq/wifi
    examples: |
      - how can my visitor get on the wireless network
  - intent: faq/hours
    examples: |
      - until what time is the helpdesk open
  - intent: thanks
    examples: |
      - thank you, that helped
