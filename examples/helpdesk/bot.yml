# An IT helpdesk. It answers common questions and takes tickets.
# Its examples are in data/nlu.yml, and its rules in data/rules.yml.
language: en

pipeline:
  - name: DIETClassifier
    entity_recognition: false
  - name: RegexEntityExtractor
  - name: ResponseSelector
  - name: FallbackClassifier
    threshold: 0.4

policies:
  - name: RulePolicy

slots:
  # With no mappings, a slot takes the entity of its name, or else the answer to the form's question.
  email: any
  priority: any
  problem:
    type: any
    mappings:
      - type: from_text
        intent: report_problem
        conditions:
          - active_loop: null
      - type: from_text
        conditions:
          - {active_loop: ticket_form, requested_slot: problem}

forms:
  ticket_form:
    description: Collect what is needed to open a support ticket.
    required_slots: [email, problem, priority]
    ignored_intents: [cancel]
    validate:
      email:
        type: email
        message: That doesn't look like an e-mail address.
      priority:
        choices: [low, normal, high]
        message: Please choose low, normal or high.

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

  utter_ask_email: What is your e-mail address?
  utter_ask_problem: What is going wrong?
  utter_ask_priority:
    - text: Is the priority low, normal or high?
      buttons:
        - {title: Low, payload: low}
        - {title: Normal, payload: normal}
        - {title: High, payload: high}
  utter_ticket_opened: "Ticket {reference} is open, with {priority} priority. We will write to {email}."
  utter_cancelled: All right, no ticket.
