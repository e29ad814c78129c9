words:
  # Numbers
  a: un|una
  and: y|con
  or: o
  minus: menos|negativo
  point: coma|punto
  leading_point: coma|punto
  zero: cero|zero|0
  half 0.5: medio|media
  quarter 0.25: cuarto(s|)
  spelt 0: cero|zero
  spelt 1: un|una|uno
  spelt 3: tres
  spelt 6: seis
  spelt 16: dieciséis|diesiseis|diez y seis
  spelt 22: veintidós
  spelt 23: veintitrés
  spelt 26: veintiséis
  spelt 17: diez y siete
  spelt 18: diez y ocho
  spelt 19: diez y nueve
  scale 12: docena(s|)
  scale 1000: mil
  scale 1000000: millón|millones
  scale 100: cientos
  scale 10: decena(s|)
  count 2: un par de
  count 3: unos (pocos|cuantos)|unas (pocas|cuantas)
  ordinal_mark: º|ª|°|ro|er|do|to
  ordinal 1: primer(o|a|)
  ordinal 2: segund(o|a)
  ordinal 3: tercer(o|a|)
  ordinal 7: séptim(o|a)
  ordinal 10: décim(o|a)
  digit 0: cero
  digit 1: uno
  digit 2: dos
  digit 3: tres
  digit 4: cuatro
  digit 5: cinco
  digit 6: seis
  digit 7: siete
  digit 8: ocho
  digit 9: nueve
  # Money
  currency $: dólar(es|)
  currency £: libra(s|)
  currency ESP: peseta(s|)|pta(s|)
  currency cent: centavo(s|)|céntimo(s|)
  # Durations
  unit year: año(s|)
  unit quarter: trimestre(s|)
  unit month: mes(es|)
  unit week: semana(s|)
  unit day: día(s|)
  unit hour: hora(s|)|hr(s|)
  unit minute: minuto(s|)|min(s|)
  unit second: segundo(s|)|seg(s|)
  short_unit hour: h|hs
  length day 15: quincena(s|)
  plural: días|semanas|meses|años|horas|minutos
  # Small words
  the: el|la|los|las
  the_day: el|del|al
  day_word: (el|) día
  of: de|del
  on: el
  in: en|al|por|durante|x
  at: (a|al|para|sobre|hacia|como a|a eso de|) la(s|)|tipo (las|)
  for: por|durante
  but: pero
  about: aproximadamente|como
  link: yo|me|te|le|se|nos|es|está|sería|si|que|para|con|gracias|porfa|vale|ok|no|mejor|estoy|tengo|puedo
  # Dates
  weekday 2: mier(.|)
  month 9: setiembre|sep(.|)
  relative second 0: ahora (mismo|)|ahorita|ya|en seguida|enseguida
  relative day 0: hoy|en este momento
  relative day 1: mañana|mñn|mñna
  relative day 2: pasado mañana
  relative day -1: ayer
  relative day -2: anteayer|antier|antes de ayer
  shift 0: este|esta
  shift 1: próxim(o|a|os|as)|siguiente(s|)
  shift -1: pasad(o|a|os|as)|últim(o|a|os|as)
  shift_after 1: próxim(o|a|os|as)|que viene(n|)|siguiente(s|)|que entra|entrante
  shift_after -1: pasad(o|a|os|as)|anterior(es|)
  shift_after 0: actual
  final: últim(o|a)
  rank -2: penúltim(o|a)
  weekend: fin de semana|finde|week-end
  year_word: año
  season_dates 3 20 6 21: primavera
  season_dates 6 21 9 23: verano
  season_dates 9 23 12 21: otoño
  season_dates 12 21 3 20: invierno
  edge start: principio(s|)|comienzo(s|)|inicio(s|)|primeros
  edge middle: mediados|mitad
  edge end: fin|final(es|)|fines
  edge first_half: primera quincena
  edge second_half: segunda quincena
  rest_of: resto
  holiday 1 1: año nuevo
  holiday 1 6: día de reyes
  holiday 12 24: noche-buena
  holiday 12 25: navidad
  holiday 12 31: noche-vieja|fin de año
  easter -2: viernes santo
  easter 0: (domingo de|) pascua
  from_now: en|dentro de
  later: después|más tarde|a partir de ahora
  ago_before: hace
  ago: atrás
  # Times of day
  h: h|hs
  hours: horas|hrs
  ish: en punto
  noon 12: (a|) medio-día
  noon 24: (a|) media-noche
  meridiem 0: am
  minute_mark: minuto(s|)|min
  and_minutes: y|con
  less: menos
  to_hour: para
  after_hour 15: y cuarto
  after_hour 30: y media
  after_hour 45: y tres cuartos
  after_hour -15: menos cuarto
  before_hour -15: (un|) cuarto para
  adverb_part 4 12: (por|de|en|a) la mañana|x la mañana
  adverb_part 0 6: de (la|) madrugada
  adverb_part 12 14: del medio-día
  day_part 0 6: madrugada
  day_part 12 19: tarde
  day_part 4 12: la mañana
  night 18 24: noche
  dated_part 0 4 12: esta mañana
  dated_part -1 18 24: anoche
  # Ranges
  from: de|del|desde
  from_day: del
  to: a|al|hasta
  between: entre
  unread_after: hábil(es|)|laborable(s|)
  until: hasta|a más tardar|no después (de|)
  before: antes (de|)
  after: después (de|)
  starting: a partir (de|)|no antes (de|)
  since_or_from: desde
  inside: en (los próximos|las próximas)|en menos de
  inside_past: en (los últimos|las últimas)
  unread_before: cada|todos los|todas las|excepto|quincena|llamo|señor(a|)|calle|avenida|plaza|versión|dura|
    talla|capítulo
  fixed_length minute 90: hora y media
  or_more: y pico|y tantos
  same_time: a (esta hora|estas horas)
  refers_back: siguiente|anterior|después|más tarde
  usual_hours 18 23: cena(r|)|mesa
  usual_hours 4 10: despiértame|despertador|desayun(o|ar)
  past_cue: pagué|compré|gasté|pedí|recibí|hice|transferí|cobraron|cobró
  future_cue: que|llegue|entrega|entrada(s|)|billete(s|)|boleto(s|)|vuelo|hotel|habitación|cita|reserva(r|)
  word: vienes|al mar|santo domingo|domino|vieres
  statement: extracto|estado de cuenta|movimientos|factura
  counted: por ciento
  vague: un|una|ahora|ya|segundo|tarde|después
  idiom: buen(os|as) (días|tardes|noches)|feliz (navidad|año nuevo)|buen fin de semana|hasta mañana|por ciento
