# An IT helpdesk. A flow takes tickets, and the rules in data/rules.yml answer common questions.
# What users may say is in data/nlu.yml.
language: en

pipeline:
  - name: DIETClassifier
    entity_recognition: false
  - name: ResponseSelector
  - name: FallbackClassifier
    threshold: 0.4

policies:
  - name: RulePolicy

flows:
  open_ticket:
    name: open a ticket
    description: Open a support ticket
    nlu_trigger: [intent: open_ticket, intent: report_problem]
    persisted_slots: [email] # so that the next ticket does not ask for it again
    steps:
      - collect: email
        ask: What is your e-mail address?
        type: email
        message: That doesn't look like an e-mail address.
      - collect: problem
        ask: What is going wrong?
      - collect: priority
        ask: Is the priority low, normal or high?
        choices: [low, normal, high]
        synonyms: {Low: low, Normal: normal, High: high, not urgent: low, medium: normal, urgent: high}
        message: Please choose low, normal or high.
      - action: open_ticket

slots:
  problem:
    type: text
    mappings:
      # "The printer is broken" opens a ticket, and also says what is wrong.
      - {type: from_text, intent: report_problem}
      - {type: from_llm, allow_nlu_correction: true}

actions:
  open_ticket:
    function: actions.open_ticket
    timeout: 5

responses:
  utter_greet: Hello! I can answer questions about passwords, wifi and the VPN, or open a ticket.
  utter_help:
    - text: I can answer questions about passwords, wifi and the VPN, or open a ticket.
      buttons:
        - {title: Open a ticket, payload: /open_ticket}
  utter_welcome: You're welcome!
  utter_goodbye: Goodbye!
  utter_default: Sorry, I can't help with that. Ask about passwords, wifi or the VPN, or say "open a ticket".

  utter_faq/password: Choose "Forgot password" on the sign-in page, and follow the link that we send you.
  utter_faq/wifi: Join "Office" with your usual account. Visitors get a code for "Guest" at reception.
  utter_faq/vpn: Install the VPN client from the software centre, and sign in with your usual account.
  utter_faq/hours: The helpdesk is staffed from 8 am to 6 pm, Monday to Friday.

  utter_ticket_opened: "Ticket {reference} is open, with {priority} priority. We will write to {email}."
  utter_handoff:
    - text: I am passing you on to a technician.
      handoff: true
