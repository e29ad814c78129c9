writes_24_hours: true
words:
  # Numbers
  a: ein(e|er|em|en|es|)|ne|'ne
  and: und
  or: oder
  minus: minus|negativ
  point: komma
  half 0.5: halb(e|en|es|er|)
  quarter 0.25: viertel
  written_fraction 0.75: dreiviertel|drei viertel
  spelt 0: kein(e|er|en|s)
  spelt 1: ein(e|er|em|en|s|)
  spelt 2: zwo
  spelt 1.5: anderthalb|eineinhalb
  spelt 2.5: zweieinhalb
  spelt 3.5: dreieinhalb
  spelt 4.5: viereinhalb
  spelt 5.5: fünfeinhalb
  spelt 5: fuenf
  spelt 12: zwoelf
  scale 12: dutzend
  scale 100: hundert
  scale 1000: tausend|tsd(.|)
  scale 1000000: million(en|)|mill(.|)
  scale 1000000000: milliarde(n|)
  count 2: ein paar|paar
  ordinal_mark: te(n|r|s|m|)|ste(n|r|s|m|)
  dot: .
  digit 0: "null"
  digit 1: eins
  digit 2: zwei|zwo
  digit 3: drei
  digit 4: vier
  digit 5: fünf
  digit 6: sechs
  digit 7: sieben
  digit 8: acht
  digit 9: neun
  # Money
  currency £: pfund
  currency CHF: franken
  currency cent: rappen
  # Durations
  unit year: jahr(e|en|es|s|)
  unit quarter: quartal(e|en|s|)
  unit month: monat(e|en|s|)
  unit week: woche(n|)
  unit day: tag(e|en|es|)
  unit hour: stunde(n|)|std(.|)
  unit minute: minute(n|)|min(.|)
  unit second: sekunde(n|)|sek(.|)
  short_unit hour: h
  short_unit second: s
  fixed_length minute 15: (eine|einer|) viertelstunde
  fixed_length minute 45: (eine|einer|) dreiviertel-stunde
  length minute 15: viertelstunde(n|)
  more: weitere(n|)|ganze(n|)|volle(n|)
  plural: tage|tagen|wochen|monate|monaten|jahre|jahren|stunden|minuten
  # Small words
  the: der|die|das|den|dem
  of: des|der|vom|von
  on: am|an
  on_day: am|vom|zum|ab|bis
  in: in|im|zu|zum|zur
  at: um|gegen|so (um|gegen)
  for: für|auf
  but: aber
  about: so|ca(.|)|circa|zirka|etwa|ungefähr|genau|exakt|pünktlich
  link: ich|wir|du|sie|er|es|ist|wäre|passt|geht|bitte|danke|mit|bei|zu|zum|zur|nach|wenn|dann|also|ok|noch|
    wieder|da|kommen|vorbei|treffen|abholen|liefern|anrufen|buchen|reservieren|habe|hat|bin|nicht|aus|auf
  # Dates
  weekday 5: sonnabend
  month 1: jänner
  month 3: maerz|mär(.|)|mrz(.|)
  month 6: jun(.|)
  month 7: jul(.|)
  month 9: sep(.|)
  relative second 0: (genau|) jetzt|sofort|gerade eben
  relative day 0: heute|heut|zu dieser zeit
  relative day 1: morgen
  relative day 2: übermorgen|uebermorgen
  relative day 3: überübermorgen
  relative day -1: gestern
  relative day -2: vorgestern
  relative day -3: vorvorgestern
  shift 0: diese(n|r|s|m|)|aktuelle(n|r|s|)|laufende(n|r|s|)
  shift -1: (letzt|vorig|vergangen)e(n|r|s|m|)
  shift -2: vorletzte(n|r|s|)
  coming 1: (nächst|naechst|kommend|folgend)e(n|r|s|m|)|nä(.|)
  coming 2: (übernächst|uebernaechst)e(n|r|s|)
  coming_after 2: nach dem nächsten
  final: letzte(n|r|s|)
  rank -2: vorletzte(n|r|s|)
  weekend: wochenende|WE
  year_word: jahr(e|)
  season_dates 3 20 6 21: frühling|frühjahr
  season_dates 6 21 9 23: sommer
  season_dates 9 23 12 21: herbst
  season_dates 12 21 3 20: winter
  edge start: anfang|beginn
  edge middle: mitte
  edge end: ende
  present_edge start month: monatsanfang
  present_edge end month: monatsende
  present_edge start year: jahresanfang
  present_edge end year: jahresende
  end_of_day: ende des tages|tagesende
  rest_of: rest
  holiday 1 1: neujahr
  holiday 2 14: valentinstag
  holiday 10 3: tag der deutschen einheit
  holiday 11 1: allerheiligen
  holiday 12 6: nikolaus(tag|)
  holiday 12 24: heilig-abend|heilige(n|r) abend
  holiday 12 25: weihnachten|erste(n|r) weihnachts(feier|)tag
  holiday 12 31: s(i|y)lvester
  holiday 12 26: zweite(n|r) weihnachts(feier|)tag
  easter -2: karfreitag
  easter 0: ostern|ostersonntag
  easter 1: ostermontag
  easter 49: pfingsten
  easter 39: (christi|) himmelfahrt
  easter 50: pfingstmontag
  from_now: in|nach
  later: später|(ab jetzt|von jetzt an)
  ago_before: vor
  ago: her|zuvor
  # Times of day
  oclock: uhr
  h: h
  noon 12: (um|gegen) mittag|12 uhr mittags
  noon 24: mitternacht
  minute_mark: minute(n|)|min(.|)
  past: nach
  till_hour: vor
  before_hour -30: halb
  before_hour 15: viertel nach
  before_hour -15: viertel vor|drei-viertel
  day_part 3 12: früh|frueh|frühe|vormittag
  part_after_date 3 12: morgen
  adverb_part 3 12: morgens|vormittags|am morgen
  day_part 12 14: mittag
  adverb_part 12 14: mittags
  day_part 12 19: nachmittag
  adverb_part 12 19: nachmittags
  day_part 18 24: abend
  day_part 16 19: späte(n|r) nachmittag
  day_part 12 15: frühe(n|r) nachmittag
  day_part 18 21: frühe(n|r) abend
  day_part 21 24: späte(n|r) abend
  adverb_part 18 24: abends
  night 24 28: nacht|nachts
  adverb_part 13 17: nach dem mittagessen
  adverb_part 17 21: nach der arbeit|nach feierabend
  adverb_part 21 24: spät-abends
  dated_part -1 24 28: letzte nacht
  zone Europe/Berlin: cet|cest
  # Ranges
  from: von|vom
  to: bis (zum|zur|)
  between: zwischen|zw(.|)
  lone_number 2: ein paar
  and_tens: und
  after_mark: frühestens
  before_mark: spätestens
  until: bis (zum|zur|spätestens|)|spätestens|nicht (nach|später als)
  before: vor
  after: nach
  starting: ab|frühestens|nicht vor
  since: seit
  inside: innerhalb (von|der nächsten|)|binnen|in den (nächsten|kommenden)
  inside_past: in den (letzten|vergangenen)
  unread_before: jede(n|r|s|)|außer|(werktag|arbeitstag)(e|en|)|
    (mon|diens|donners|frei|sams|sonn|werk)tags|mittwochs|heiße|herr|frau|version|dauert|größe|kapitel
  week_word: kw|kalenderwoche
  same_time: um diese (zeit|uhrzeit)|zu dieser zeit
  refers_back: nächsten (tag|morgen)|folgenden|später|zuvor
  usual_hours 17 22: abendessen|tisch
  usual_hours 4 10: wecke(n|r|)|weck|frühstück
  past_cue: bestellt|gekauft|bezahlt|überwiesen|abgebucht|belastet|ausgegeben|erhalten habe
  future_cue: wird|werden|soll(te|en|)|muss|sein|wenn|bis|ticket(s|)|karten|flug|hotel|zimmer|tisch|reise|termin|
    buchen|reservieren
  word: gesten|eine uhr
  unread_after: (mon|diens|donners|frei|sams|sonn|werk)tags|mittwochs|jede(n|r|s|)
  statement: kontoauszug|auszug|umsätze|abrechnung|rechnung
  vague: ein(e|er|em|en|)|kein(e|er|en|s)|jetzt|her|früh|später|acht
  idiom: gute(n|) (morgen|abend|nacht|tag)|frohe (weihnachten|ostern)|schönes wochenende|schönen abend
# Written as one word with the day before them: "Montagabend".
compounds: morgen|vormittag|mittag|nachmittag|abend|nacht
