writes_24_hours: true
words:
  # Numbers
  a: een|'n
  and: en
  or: of
  minus: min|minus|negatief
  point: komma
  half 0.5: half|halve
  quarter 0.25: kwart
  written_fraction 0.75: driekwart
  spelt 0: geen|niks
  spelt 1: een
  spelt 1.5: anderhal(f|ve)
  spelt 2.5: tweeënhal(f|ve)|tweeëneenhal(f|ve)
  scale 12: dozijn
  scale 100: honderd
  scale 1000: duizend|mille
  scale 1000000: miljoen
  scale 1000000000: miljard
  count 2: (een|) paar
  count 3: enkele
  ordinal_mark: e|de|ste
  digit 0: nul
  digit 1: een
  digit 2: twee
  digit 3: drie
  digit 4: vier
  digit 5: vijf
  digit 6: zes
  digit 7: zeven
  digit 8: acht
  digit 9: negen
  # Money
  currency EUR: euro's
  currency $: buck(s|)
  currency £: pond
  currency cent: centen|c|penny|pennies|pence
  # Durations
  unit year: jaar|jaren|jr
  unit quarter: kwartaal|kwartalen
  unit month: maand(en|)|mnd
  unit week: week|weken|wk
  unit day: dag(en|)
  unit hour: uur|uren|uurtje(s|)
  unit minute: minuut|minuten|min|minuutje(s|)
  unit second: seconde(n|s|)|sec
  short_unit year: j
  short_unit week: w
  short_unit day: d
  short_unit hour: u|h
  short_unit minute: m
  short_unit second: s
  length minute 15: kwartier(tje|en|)
  fixed_length minute 15: kwartier(tje|)
  fixed_length minute 30: (een|) halfuur(tje|)
  plural: dagen|weken|maanden|jaren|uren|minuten
  # Small words
  the: de|het
  of: van
  on: op
  in: in|tijdens
  at: om|rond|tegen|omstreeks|zo (om|rond|tegen)|(om|rond) een uur of
  for: voor|gedurende
  but: maar
  about: ongeveer|circa|precies|zo'n
  link: ik|we|wij|je|u|is|zou|kan|past|graag|alstublieft|aub|bedankt|dank|met|bij|naar|als|dan|ok|niet|
    komen|langs|afspreken|ophalen|bellen|heb|ben
  # Dates
  weekday 5: zat(.|)
  weekday 6: zon(.|)
  weekday 1: din.
  weekday 2: woe.
  weekday 3: don.
  weekday 4: vrij.
  month 3: maa(.|)
  month 9: sept(.|)
  relative second 0: nu|meteen|direct|zojuist
  relative day 0: vandaag|op dit moment
  relative day 1: morgen
  relative day 2: overmorgen
  relative day -1: gister(en|)
  relative day -2: eergister(en|)
  shift 0: deze|dit|huidig(e|)
  shift -1: vorig(e|)|afgelopen|laatste
  coming 1: volgend(e|)|komend(e|)|aanstaande|aankomend(e|)|a.s.
  coming_after 1: aanstaande|a.s(.|)
  final: laatste
  weekend: weekend|weekeinde
  year_word: jaar
  season_dates 3 20 6 21: lente|voorjaar
  season_dates 6 21 9 23: zomer
  season_dates 9 23 12 21: herfst|najaar
  season_dates 12 21 3 20: winter
  edge start: begin
  edge middle: half|midden|medio
  edge end: eind(e|)
  end_of_day: (het|) eind(e|) van de dag
  rest_of: rest
  holiday 1 1: nieuwjaar(sdag|)
  holiday 4 27: koningsdag
  holiday 12 5: sinterklaas|pakjesavond
  holiday 12 24: kerstavond
  holiday 12 25: kerst(mis|)|(eerste|1e) kerstdag
  holiday 12 26: (tweede|2e) kerstdag
  holiday 12 31: oudjaar|oudejaars(dag|avond)
  easter -2: goede vrijdag
  easter 0: pasen|(eerste|1e) paasdag
  easter 1: (tweede|2e) paasdag|paasmaandag
  easter 39: hemelvaart(sdag|)
  easter 49: pinksteren
  from_now: over|in
  later: later|vanaf nu
  ago: geleden|terug
  # Times of day
  h: u|h
  hours: uur
  noon 12: (om|rond) de middag
  noon 24: middernacht
  minute_mark: minuut|minuten|min
  past: over|na
  till_hour: voor
  before_hour -30: half
  before_hour 15: kwart (over|na)
  before_hour -15: kwart voor
  day_part 0 12: ochtend|voormiddag
  part_after_date 0 12: morgen|vroeg
  day_part 12 18: middag|namiddag
  day_part 18 24: avond
  day_part 12 14: begin van de middag
  day_part 16 18: eind(e|) van de middag
  day_part 10 12: eind(e|) van de ochtend
  day_part 18 20: begin van de avond
  night 18 24: nacht|('s|s|s') nachts|snachts
  adverb_part 0 12: ('s|s|s') (ochtend(s|)|morgens)|sochtends|smorgens|in de morgen
  adverb_part 12 18: ('s|s|s') middags|smiddags
  adverb_part 18 24: ('s|s|s') avonds|savonds
  adverb_part 12 14: tussen de middag
  adverb_part 13 17: na de lunch
  adverb_part 17 21: na het werk
  dated_part 0 0 12: vanochtend|vanmorgen
  dated_part 0 12 18: vanmiddag
  dated_part 0 18 24: vanavond
  dated_part 0 24 30: vannacht
  zone Europe/Berlin: cet|cest
  # Ranges
  from: van|vanaf
  to: tot|t/m|tm|tot en met
  between: tussen
  meridiem 0: am
  lone_number 12: dozijn
  lone_number 2: een paar
  and_tens: en
  until: tot|uiterlijk|t/m|tot en met|niet (na|later dan)
  before_clock: voor
  after: na
  starting: vanaf|niet (voor|eerder dan)
  since: sinds
  inside: binnen|in de komende
  inside_past: in de (afgelopen|laatste)
  unread_before: elk(e|)|ieder(e|)|behalve|ik heet|versie|duurt|maat|hoofdstuk
  week_word: week
  same_time: (om|rond) deze tijd
  refers_back: volgende (dag|ochtend)|later
  usual_hours 17 22: diner(en|)|avondeten|tafel(tje|)
  usual_hours 4 10: wek(ker|)|ontbijt
  past_cue: besteld|gekocht|betaald|overgemaakt|afgeschreven|uitgegeven
  future_cue: wordt|worden|moet|zal|zijn|als|ticket(s|)|kaartje(s|)|vlucht|hotel|kamer|afspraak|boeken|reserveren
  statement: afschrift|rekeningafschrift|transacties|factuur
  particle: terug
  vague: een|nu|geen|niks|direct|zat|zon|vrij.|terug|later|half|acht
  idiom: goe(de|ie) (morgen|middag|avond)|tot morgen|fijn(e|) (weekend|avond|kerst)|zo|een uur of
# Written as one word with the day before them: "maandagochtend".
compounds: ochtend|morgen|voormiddag|middag|namiddag|avond|nacht
