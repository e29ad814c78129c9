# A bot that answers from the files in docs/: Markdown, text, HTML, PDF, DOCX, CSV and XLSX.
knowledge:
  handbook:
    sources: [docs/]

responses:
  utter_knowledge_unknown: I don't know. Try asking about opening hours, delivery or returns.

# With a chat model, the bot writes its answers instead of quoting the best passage.
# llms:
#   main: {type: openai, model: some-model, apibase: "http://127.0.0.1:8080/v1", key: "${LLM_KEY}"}
