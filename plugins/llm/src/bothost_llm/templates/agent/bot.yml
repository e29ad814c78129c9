# Put in the address and the model of any OpenAI-compatible server. This one is a local llama.cpp.
llms:
  main:
    apibase: http://127.0.0.1:8080/v1
    model: my-model
    # key: ${LLM_KEY}

agent:
  system:
    description: You are the helpful assistant of a parcel service.
  actions:
    # The model chooses among the actions that have a description, or replies by itself.
    TrackParcel:
      description: Find out where a parcel is.
      slots:
        number: The parcel's tracking number
      executer:
        type: http
        url: http://127.0.0.1:8000/parcels
        mock: true  # remove this line once the service exists
        output: [It is out for delivery., There is no such parcel.]
