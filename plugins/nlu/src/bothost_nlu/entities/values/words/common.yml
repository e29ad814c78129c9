# The words that all languages share. docs/values.md explains the format.
edges:
  start: {year: [1, 3], quarter: [1, 1], month: [1, 10], week: [1, 3]}
  middle: {year: [5, 8], quarter: [2, 2], month: [11, 20], week: [2, 4]}
  end: {year: [9, 12], quarter: [3, 3], month: [21, 31], week: [5, 7]}
  first_half: {year: [1, 6], month: [1, 15]}
  second_half: {year: [7, 12], month: [16, 31]}
  workdays: {week: [1, 5]}
words:
  dash: "-|~"
  slash: /
  comma: ","
  apostrophe: "'"
  at: "@"
  written_fraction 0.5: ½
  written_fraction 0.25: ¼
  written_fraction 0.75: ¾
  suffix 1000: k
  suffix 1000000: M|mio(.|)|mln
  suffix 1000000000: bn|mrd(.|)|mld
  giga 1000000000: G
  money_suffix 1000000: m|mm
  money_suffix 1000000000: b
  no_cents: ",-|.-|,--"
  sign $: $
  sign EUR: €|eur
  sign £: £
  sign INR: ₹|rs|rs.|inr
  sign JPY: ¥|jpy
  sign KRW: ₩|krw
  sign RUB: ₽
  sign MNT: ₮|mnt
  sign UAH: ₴|uah
  sign TRY: ₺
  sign ILS: ₪
  sign VND: ₫
  sign THB: ฿|thb
  sign NGN: ₦|ngn
  sign PHP: ₱
  sign PLN: zł|pln
  sign MYR: RM|myr
  sign BRL: r$|brl
  sign USD: us$|usd
  sign CAD: c$|ca$|cad
  sign AUD: au$|aud
  sign NZD: nz$|nzd
  sign HKD: hk$|hkd
  sign SGD: sg$|sgd
  sign GBP: gbp
  sign CHF: chf
  sign CNY: cny|rmb
  sign AED: aed
  sign MXN: mxn
  sign NOK: nok
  sign DKK: dkk
  sign CZK: czk
  sign HUF: huf
  sign ZAR: zar
  sign SAR: sar
  sign QAR: qar
  sign KWD: kwd
  sign JOD: jod
  sign EGP: egp
  sign LBP: lbp
  sign IDR: idr
  sign PKR: pkr
  currency cent: ¢|cent(s|)|ct(s|)
  currency EUR: euro(s|)
  currency $: dollar(s|)
  currency £: pound(s|)
  currency JPY: yen(s|)
  currency CNY: yuan(s|)|renminbi
  currency rial: rial(s|)
  currency riyal: riyal(s|)
  currency dinar: dinar(s|)
  currency AED: dirham(s|)
  currency MYR: ringgit(s|)
  currency unknown: peso(s|)
  meridiem 0: a.m(.|)
  meridiem 12: pm|p.m(.|)
  nth_quarter 1: q1
  nth_quarter 2: q2
  nth_quarter 3: q3
  nth_quarter 4: q4
  zone UTC: utc|gmt
  zone Europe/Berlin: CET|CEST|mez|mesz
  zone Europe/London: bst
  zone Europe/Athens: EET|EEST
  zone America/New_York: EST|edt|ET
  zone America/Los_Angeles: pst|pdt|PT
  zone America/Sao_Paulo: brt
  zone Asia/Tokyo: jst
  zone Asia/Singapore: sgt
  zone Asia/Hong_Kong: hkt
  zone Australia/Sydney: aest|aedt
  unread_after: IST|cst
