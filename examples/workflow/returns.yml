variables:
  returns: 0

steps:
  - form: Let's return your purchase.
    id: purchase
    fields:
      price: {label: What did it cost?, type: number, min: 1}
      days: {label: How many days ago did you buy it?, type: number, min: 0}

  - if: purchase.days greaterThan 30
    then:
      - say: Sorry, we take returns for 30 days only.
      - goto: end

  - id: sums
    with: {price: "{{purchase.price}}", returns: "{{returns}}"}
    js: |
      function main({price, returns}) {
        return {voucher: Math.round(price * 110) / 100, returns: returns + 1}
      }

  - choose: Would you like your money back, or a voucher with 10% on top?
    options:
      Refund:
        - say: We will refund {{purchase.price}}.
      Voucher:
        - say: Your voucher is worth {{sums.voucher}}.

  - set: {returns: "{{sums.returns}}"}
  - say: "Returns so far: {{returns}}."
