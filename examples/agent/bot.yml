# An agent that books tables. Name an OpenAI-compatible server, and talk to it:
#   LLM_URL=http://127.0.0.1:8080/v1 LLM_MODEL=my-model LLM_KEY=none bothost shell examples/agent
llms:
  main:
    model: ${LLM_MODEL}
    apibase: ${LLM_URL}
    key: ${LLM_KEY}
    conversation_tokens: 200000

responses:
  utter_hours:
  - text: We are open from noon to 10 pm, Tuesday to Sunday.
  utter_staff:
  - text: You can reach our staff on 555 0100.

agent:
  system:
    description: You are the host of a small restaurant. Be warm and brief.
  actions:
    utter_hours:
      description: Tell the user the opening hours.
    BookTable:
      description: Book a table.
      slots:
        day: The day of the visit
        guests: How many people are coming, as a number
      validate:
        guests: {type: integer, min: 1, max: 8, message: Our largest table seats 8.}
      confirm: Book a table for {guests} on {day}?
      executer:
        type: python
        code: |
          if "monday" in str(data["day"]).lower():
              result["text"] = "Not booked: the restaurant is closed on Mondays."
          else:
              result["text"] = f"Booked for {data['guests']} on {data['day']}."
