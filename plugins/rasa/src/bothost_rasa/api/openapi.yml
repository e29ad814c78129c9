openapi: 3.1.0
info:
  title: bothost
  version: 0.1.0
  description: The REST and callback channels, Rasa's HTTP API, and the routes for operators.
security: [{bearer: []}, {token: []}]

paths:
  /health:
    get:
      summary: Whether the process serves
      security: []
      responses: {"200": &ok {$ref: "#/components/responses/Ok"}}
  /ready:
    get:
      summary: Whether the store answers too
      security: []
      responses: {"200": *ok, default: &refusal {$ref: "#/components/responses/Refusal"}}
  /webhooks/rest/webhook:
    post:
      summary: Take a turn
      security: []
      parameters:
        - {name: stream, in: query, description: One reply a line., schema: {type: boolean}}
      requestBody: &message {$ref: "#/components/requestBodies/Message"}
      responses:
        "200":
          description: The replies.
          content: {application/json: {schema: &replies {$ref: "#/components/schemas/Replies"}}}
        default: *refusal
  /webhooks/callback/webhook:
    post:
      summary: Hand in a message, whose replies go to the callback URL
      security: []
      requestBody: *message
      responses: {"200": {description: The message is stored.}, default: *refusal}

  /version:
    get:
      summary: The release of Rasa whose API this follows, and that of bothost
      security: []
      responses: {"200": {description: "version, minimum_compatible_version, bothost_version"}}
  /openapi.json:
    get:
      summary: This document
      security: []
      responses: {"200": {description: The document.}}
  /status:
    get:
      summary: The model that is being served
      responses:
        "200": {description: "model_file, model_id, num_active_training_jobs"}
        default: &failure {$ref: "#/components/responses/Failure"}
  /domain:
    get:
      summary: The domain, in the format that the Accept header names
      responses:
        "200": {description: The domain., content: {application/json: {}, application/x-yaml: {}}}
        default: *failure
  /model:
    put:
      summary: Serve another model, in every process
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model_file]
              properties:
                model_file: {type: string, description: Absolute or relative to the bot's folder.}
      responses: {"204": {description: The model is being served.}, default: *failure}
    delete: &absent
      summary: Not done by a bothost server. The answer says what to do instead.
      responses: {"501": *failure}
  /model/train:
    post:
      summary: Train the bot in the body. The server goes on with its own until PUT /model.
      parameters: [{name: save_to_default_model_directory, in: query, schema: {type: boolean, default: true}}]
      requestBody:
        required: true
        content:
          application/x-yaml:
            schema: {type: object, description: "The keys of config.yml, the domain and the training data."}
      responses: {"200": {description: The model. The header filename has its name in models/.}, default: *failure}
  /model/test/stories: {post: *absent}
  /model/test/intents: {post: *absent}
  /model/parse:
    post:
      summary: Understand a text, outside any conversation
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [text], properties: {text: {type: string}}}
      responses: {"200": {description: "text, intent, entities and more"}, default: *failure}
  /model/predict:
    post:
      summary: Predict the action that follows some events
      parameters: [&include {$ref: "#/components/parameters/IncludeEvents"}]
      requestBody: &events {$ref: "#/components/requestBodies/Events"}
      responses: &predicted {"200": {$ref: "#/components/responses/Prediction"}, default: *failure}

  /conversations/{id}/tracker:
    parameters: &id [{$ref: "#/components/parameters/Id"}]
    get:
      summary: A conversation's state. An unknown conversation is created.
      parameters: [*include, &until {$ref: "#/components/parameters/Until"}]
      responses: &tracked {"200": {$ref: "#/components/responses/Tracker"}, default: *failure}
  /conversations/{id}/tracker/events:
    parameters: *id
    post:
      summary: Append events
      parameters:
        - *include
        - &output {$ref: "#/components/parameters/OutputChannel"}
        - name: execute_side_effects
          in: query
          description: Set reminders, and send bot events to the output channel.
          schema: {type: boolean}
      requestBody: *events
      responses: *tracked
    put:
      summary: Restart the conversation with these events
      parameters: [*include]
      requestBody: *events
      responses: *tracked
  /conversations/{id}/story:
    parameters: *id
    get:
      summary: The conversation as test stories
      parameters: [*until, {name: all_sessions, in: query, schema: {type: boolean}}]
      responses: {"200": {description: YAML., content: {text/plain: {}}}, default: *failure}
  /conversations/{id}/messages:
    parameters: *id
    post:
      summary: Log a user's message and fill slots from it, without answering
      parameters: [*include]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text, sender]
              properties: {text: {type: string}, sender: {const: user}, parse_data: {type: object}}
      responses: *tracked
  /conversations/{id}/predict:
    parameters: *id
    post:
      summary: Predict the next action, and change nothing
      parameters: [*include]
      responses: *predicted
  /conversations/{id}/execute:
    parameters: *id
    post:
      summary: Run one action
      parameters: [*include, *output]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties: {name: {type: string}, policy: {type: string}, confidence: {type: number}}
      responses: &acted {"200": {$ref: "#/components/responses/Outcome"}, default: *failure}
  /conversations/{id}/trigger_intent:
    parameters: *id
    post:
      summary: Take a turn with an intent in place of a message
      parameters: [*include, *output]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties: {name: {type: string}, entities: {type: [object, array]}}
      responses: *acted

  /conversations:
    get:
      summary: List conversations, the last updated first
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: after, in: query, description: The last page's next., schema: {type: string}}
      responses: {"200": {description: "conversations, next"}, default: *refusal}
  /handoffs:
    get:
      summary: List those who wait for a person, and then those who have one
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses: {"200": {description: handoffs}, default: *refusal}
  /conversations/{id}:
    parameters: *id
    delete:
      summary: Delete a conversation, with its reminders and unsent replies
      responses: {"204": {description: It is gone.}, default: *refusal}
  /conversations/{id}/export:
    parameters: *id
    get:
      summary: All that is stored of a conversation
      parameters:
        - {name: since, in: query, description: Skip this many events., schema: {type: integer}}
      responses: &stands {"200": {$ref: "#/components/responses/Standing"}, default: *refusal}
  /conversations/{id}/pause:
    parameters: *id
    post:
      summary: Take over from the bot, or from the operator named as from
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {operator: {type: string}, from: {type: string}}}
      responses: *stands
  /conversations/{id}/resume:
    parameters: *id
    post:
      summary: Let the bot answer again
      requestBody:
        content: {application/json: {schema: {type: object, properties: {operator: {type: string}}}}}
      responses: *stands
  /conversations/{id}/reply:
    parameters: *id
    post:
      summary: Send the user an operator's reply
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Reply"
              properties: {operator: {type: string}}
      responses: *stands
  /metrics:
    get:
      summary: Figures for Prometheus
      responses: {"200": {description: The figures., content: {text/plain: {}}}, default: *refusal}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    token: {type: apiKey, in: query, name: token}

  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string, maxLength: 255}}
    IncludeEvents:
      name: include_events
      in: query
      schema: {enum: [AFTER_RESTART, ALL, APPLIED, NONE], default: AFTER_RESTART}
    Until: {name: until, in: query, description: Unix time., schema: {type: number}}
    OutputChannel:
      name: output_channel
      in: query
      description: Also send the replies to the user. A channel's name, or latest.
      schema: {type: string}

  requestBodies:
    Message:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: {type: string, maxLength: 20000}
              sender: {type: [string, number], description: By default a new id.}
              metadata: {type: object}
              message_id: {type: [string, number], description: The same id is handled once.}
    Events:
      required: true
      content:
        application/json:
          schema:
            oneOf: [&event {$ref: "#/components/schemas/Event"}, {type: array, items: *event}]

  responses:
    Ok: {description: '{"status": "ok"}'}
    Refusal:
      description: The request was not carried out.
      content:
        application/json: {schema: {type: object, properties: {error: {type: string}}}}
    Failure:
      description: The request was not carried out.
      content:
        application/json:
          schema:
            type: object
            properties: {message: {type: string}, reason: {type: string}, code: {type: integer}}
    Tracker:
      description: The conversation's state.
      content: {application/json: {schema: &tracker {$ref: "#/components/schemas/Tracker"}}}
    Outcome:
      description: The state afterwards, and what the bot said.
      content:
        application/json:
          schema: {type: object, properties: {tracker: *tracker, messages: *replies}}
    Prediction:
      description: The first score is the chosen action's. The others are 0.
      content:
        application/json:
          schema:
            type: object
            properties:
              scores:
                type: array
                items: {type: object, properties: {action: {type: string}, score: {type: number}}}
              policy: {type: [string, "null"]}
              confidence: {type: number}
              tracker: *tracker
    Standing:
      description: How the conversation stands.
      content:
        application/json:
          schema:
            type: object
            properties:
              conversation_id: {type: string}
              channel: {type: [string, "null"]}
              version: {type: integer, description: The number of its events.}
              paused: {type: boolean}
              handoff: {type: [object, "null"], description: "status, since, operator"}
              slots: {type: object}
              events: {type: array, items: *event, description: In an export.}
              pushed: {type: boolean, description: Whether a reply's channel can send unasked.}

  schemas:
    Event:
      type: object
      required: [event]
      properties: {event: {type: string}, timestamp: {type: [number, "null"]}}
    Reply:
      type: object
      properties:
        text: {type: string}
        buttons: {type: array, items: {type: object}}
        image: {type: string}
        attachment: {}
        custom: {}
    Replies:
      type: array
      items: {$ref: "#/components/schemas/Reply", properties: {recipient_id: {type: string}}}
    Tracker:
      type: object
      properties:
        sender_id: {type: string}
        slots: {type: object}
        latest_message: {type: object}
        latest_event_time: {type: [number, "null"]}
        followup_action: {type: [string, "null"]}
        paused: {type: boolean}
        events: {type: [array, "null"], items: *event}
        latest_input_channel: {type: [string, "null"]}
        active_loop: {type: object}
        latest_action: {type: object}
        latest_action_name: {type: [string, "null"]}
