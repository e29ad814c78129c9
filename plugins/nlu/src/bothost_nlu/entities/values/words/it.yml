writes_24_hours: true
groups_with_space: true
words:
  # Numbers
  a: un|una|uno|un'
  and: e
  or: o
  minus: meno|negativo
  point: virgola
  half 0.5: mezz(o|a|')
  quarter 0.25: quart(o|i)
  spelt 1: un|una|uno
  scale 12: dozzin(a|e)
  scale 1000: mila
  scale 1000000: milion(e|i)
  scale 1000000000: miliard(o|i)
  count 2: un paio (di|d')
  count 3: qualche|alcun(i|e)
  ordinal_mark: º|ª|°
  ordinal 2: second(o|a)
  digit 0: zero
  digit 1: uno
  digit 2: due
  digit 3: tre
  digit 4: quattro
  digit 5: cinque
  digit 6: sei
  digit 7: sette
  digit 8: otto
  digit 9: nove
  # Money
  currency $: dollar(o|i)
  currency £: sterlin(a|e)
  currency CHF: franc(o|hi)
  currency cent: centesim(o|i)
  # Durations
  unit year: ann(o|i)
  unit quarter: trimestr(e|i)
  unit month: mes(e|i)
  unit week: settiman(a|e)
  unit day: giorn(o|i)
  unit hour: or(a|e)
  unit minute: minut(o|i)|min
  unit second: second(o|i)|sec
  short_unit day: g|gg
  short_unit hour: h
  fixed_length minute 30: (una|) mezz(ora|'oretta|oretta)
  plural: giorni|settimane|mesi|anni|ore|minuti
  # Small words
  the: il|lo|la|i|gli|le|l'
  the_day: il|l'|dal|al|del
  day_word: (il|) giorno
  of: di|d'|del(l'|la|lo|le|)
  on: il
  in: in|nel(l'|la|le|)|nei|di|a|al|alla|all'|verso
  at: (alle|le|verso le|per le|delle|intorno alle) (ore|)|ore
  for: per
  but: ma
  about: circa|verso
  link: io|mi|ti|ci|vi|va|sarebbe|se|che|con|da|grazie|ok|non|sono|ho|posso
  # Dates
  month 1: genn(.|)
  month 2: febb(.|)
  month 9: sett(.|)
  relative second 0: ora|adesso|subito|immediatamente|in questo momento|al momento
  relative day 0: oggi|in giornata
  relative day 1: domani
  relative day 2: dopo-domani|doman(i|) l'altro
  relative day -1: ieri
  relative day -2: (l'|) altro-ieri|ieri l'altro|avantieri
  shift 0: quest(o|a|'|i|e)|sta
  shift 1: prossim(o|a|i|e)
  shift -1: scors(o|a|i|e)|ultim(o|a|i|e|')|passat(o|a|i|e)
  shift_after 1: prossim(o|a|i|e)|successiv(o|a|i|e)|seguent(e|i)|che viene|ventur(o|a)
  shift_after -1: scors(o|a|i|e)|passat(o|a|i|e)|precedent(e|i)
  shift_after 0: corrente|in corso
  final: ultim(o|a)
  rank -2: penultim(o|a)
  weekend: fine-settimana|week-end|we
  year_word: anno
  season_dates 3 20 6 21: primavera
  season_dates 6 21 9 23: estate
  season_dates 9 23 12 21: autunno
  season_dates 12 21 3 20: inverno
  edge start: inizi(o|)|primi
  edge middle: metà
  edge end: fine
  edge first_half: prima (metà|quindicina)
  edge second_half: seconda (metà|quindicina)
  rest_of: resto|per il resto
  rest_of_unit week: in settimana|per la settimana
  holiday 1 1: capodanno|primo dell'anno
  holiday 1 6: epifania|befana
  holiday 2 14: san valentino|festa degli innamorati
  holiday 3 19: san giuseppe|festa del papà
  holiday 4 25: (festa|anniversario) della liberazione
  holiday 5 1: festa (del lavoro|dei lavoratori)
  holiday 6 2: (festa|anniversario) della repubblica
  holiday 8 15: ferragosto
  holiday 10 31: halloween
  holiday 11 1: ognissanti|tutti i santi|giorno dei santi
  holiday 11 2: (giorno dei morti|commemorazione dei defunti)
  holiday 12 8: immacolata (concezione|)
  holiday 12 24: vigilia (di natale|)
  holiday 12 25: (giorno di|) natale
  holiday 12 26: santo stefano
  holiday 12 31: san silvestro|vigilia di capodanno|ultimo dell'anno
  weekday_holiday 5 6 2: festa della mamma
  easter 0: (domenica di|) pasqua
  easter 1: pasquetta|lunedì (dell'angelo|di pasqua)
  from_now: tra|fra|in
  later: dopo|più tardi|da (adesso|ora)
  ago: fa
  # Times of day
  h: h
  ish: in punto
  noon 12: mezzo-giorno
  noon 13: all'una|l'una
  noon 24: mezza-notte
  minute_mark: minut(o|i)|min
  and_minutes: e
  less: meno
  after_hour 15: e (un|) quarto
  after_hour 30: e mezz(a|o)
  after_hour 45: e (tre|3) quarti
  after_hour -15: meno (un|) quarto
  before_hour -15: un quarto (a|alle)
  day_part 4 12: mattin(a|o|ata)
  day_part 12 14: (ora di|) pranzo
  day_part 12 19: pomeriggio
  day_part 12 15: primo pomeriggio
  day_part 16 19: tardo pomeriggio
  day_part 18 24: sera|serata
  day_part 21 24: tarda (sera|serata)
  night 24 28: notte|nottata
  dated_part 0 4 12: stamattina|stamani|stamane
  dated_part 1 4 12: domattina
  dated_part 0 18 24: stasera
  dated_part 0 24 28: stanotte
  zone Europe/Berlin: cet|cest
  # Ranges
  from: da|dal(l'|la|le|)|dai
  from_day: dal
  to: a|al(l'|la|)|fino (a|al|alle|alla)|ai
  weak_to: alle
  between: tra|fra
  meridiem 0: am
  lone_number 0: nulla|niente|nessun(o|a)
  lone_number 2: un paio
  unread_after: lavorativ(o|i)
  until: entro|non (dopo|oltre)
  by: fino (a|all'|alla|alle|)
  before: prima (di|della|delle|dell')
  before_day: prima
  after: dopo
  starting: dalle|a partire (da|dalle|)|non prima (di|delle|)
  since_or_from: da|dal
  inside: entro
  unread_before: ogni|tutti i|tutte le|tranne|vigilia|mi chiamo|via|viale|piazza|versione|dura|idi|taglia|capitolo
  weekday 0: lunedi'
  weekday 1: martedi'
  weekday 2: mercoledi'
  weekday 3: giovedi'
  weekday 4: venerdi'
  same_time: a quest'ora
  refers_back: dopo|successiv(o|a)|seguente|precedente|più tardi
  usual_hours 18 22: cena(re|)|tavolo
  usual_hours 4 10: sveglia(mi|)|colazione
  past_cue: (ho|abbiamo) (pagato|comprato|acquistato|ordinato|speso|ricevuto)|(stato|hanno) addebitato
  future_cue: sarà|consegna|se|bigliett(o|i)|volo|hotel|camera|appuntamento|prenotare
  word: dominica
  written_fraction 0.75: tre quarti
  statement: estratto conto|movimenti|fattura
  counted: per cento
  vague: un|una|uno|sei|ora|subito|second(o|a)|prima|fa|dopo|sett
  idiom: secondo (me|te)|buon(a|) (sera|serata|notte|pomeriggio|natale|pasqua|fine settimana|week-end|pranzo)|per cento|
    grazie mille|mille grazie|xx settembre
