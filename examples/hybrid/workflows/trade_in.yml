steps:
  - form: Let's work out an offer.
    id: bike
    fields:
      price: {label: What did it cost new?, type: number, min: 50}
      age: {label: How many years old is it?, type: number, min: 0, max: 50}

  - id: value
    with: {price: "{{bike.price}}", age: "{{bike.age}}"}
    js: "function main({price, age}) { return {offer: Math.round(price * 0.6 * 0.8 ** age)} }"

  - choose: We can offer {{value.offer}}. Do you accept?
    options:
      Accept:
        - set: {offer: "{{value.offer}}"}
        - say: Agreed. Ask for the papers at the counter.
      Decline:
        - say: No problem.
