words:
  # Numbers
  a: a|an
  and: and|&
  or: or
  minus: minus|negative
  point: point|dot
  leading_point: point
  zero: oh|o|zero
  half 0.5: half
  quarter 0.25: quarter(s|)
  spelt 0: nil|naught|nought
  spelt 40: fourty
  scale 12: dozen(s|)
  scale 100: hundred(s|)
  scale 1000: thousand(s|)|grand
  scale 100000: lakh(s|)|lac(s|)|lkh
  scale 1000000: million(s|)|mil
  scale 10000000: crore(s|)|cr|koti
  scale 1000000000: billion(s|)|bil
  scale 1000000000000: trillion(s|)
  count 2: (a|) couple (of|)|a pair of
  count 3: (a|) few
  ordinal_mark: st|nd|rd|th
  digit 0: zero|oh
  digit 1: one
  digit 2: two
  digit 3: three
  digit 4: four
  digit 5: five
  digit 6: six
  digit 7: seven
  digit 8: eight
  digit 9: nine
  # Money
  currency $: buck(s|)
  currency £: quid
  currency cent: penny|pennies|pence|c|p|sen(s|)|paisa|paise|centavo(s|)|kopek(s|)|kopiyka(s|)
  currency INR: rupee(s|)
  currency MNT: tugrik(s|)
  currency UAH: hryvnia(s|)
  currency RUB: r(o|)uble(s|)
  currency ILS: shekel(s|)
  currency TRY: lira(s|)
  currency THB: baht
  currency PLN: zloty(s|)
  currency NGN: naira
  currency BRL: reais
  currency unknown: franc(s|)
  currency MYR: malaysia(n|) ringgit(s|)
  # Durations
  unit year: year(s|)|yr(s|)
  unit quarter: quarter(s|)|qtr(s|)
  unit month: month(s|)|mth(s|)
  unit week: week(s|)|wk(s|)
  unit day: day(s|)
  unit hour: hour(s|)|hr(s|)
  unit minute: minute(s|)|min(s|)
  unit second: second(s|)|sec(s|)
  short_unit year: y
  short_unit month: mo(s|)
  short_unit week: w
  short_unit day: d
  short_unit hour: h
  short_unit minute: m
  short_unit second: s
  length day 14: fortnight(s|)
  length year 10: decade(s|)
  more: more|extra|additional|full|whole|less|fewer
  plural: days|weeks|months|years|hours|minutes
  # Small words
  the: the
  of: of|from
  on: on
  in: in|during
  at: at
  for: for
  but: but
  about: about|around|approx(imately|.|)|roughly|exactly|like
  possessive: "'s"
  link: i|we|you|he|she|it|they|is|are|was|would|will|works|work|suits|sounds|should|could|can|if|so|then|
    with|please|pls|plz|thanks|thank|thx|ok|okay|instead|too|as|because|when|that|my|our|sharp|maybe|
    not|no|yes|right|though|by|near|via|latest|good|fine|local|your
  street: street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|way|square|court|place
  # Dates
  weekday 1: tues(.|)
  weekday 2: weds|wensday
  weekday 3: thur(s|)(.|)
  weekdays 0: mondays
  weekdays 1: tuesdays
  weekdays 2: wednesdays
  weekdays 3: thursdays
  weekdays 4: fridays
  weekdays 5: saturdays
  weekdays 6: sundays
  month 9: sept(.|)
  relative second 0: (right|just|) now|immediately|at the moment|(right|straight) away
  relative day 0: today(s|)|at this time
  relative day 1: tomorrow(s|)|tom(m|)or(r|)ow|tmr(w|)|tomoz|2moro
  relative day 2: day after (tomorrow|tmrw)
  relative day -1: yesterday(s|)
  relative day -2: day before yesterday
  shift 0: this|current|the current
  shift 1: next|following|the following|nxt
  shift -1: last|past|previous|this past|the previous
  coming 1: (this|) coming
  upcoming 1: (this|) upcoming
  coming_after 2: after next
  coming_after -2: before last
  final: last|final
  closest: closest|nearest
  weekend: week-end|wkend
  year_word: year
  season_dates 3 20 6 21: spring
  season_dates 6 21 9 23: summer
  season_dates 9 23 12 21: autumn|fall
  season_dates 12 21 3 20: winter
  edge start: (beginning|start) of|early
  edge middle: middle of|mid
  edge end: end of|late
  edge first_half: (first|1st) half of
  edge second_half: (second|2nd) half of
  present_edge start month: bom
  present_edge start year: BOY
  present_edge end week: eow
  present_edge end month: eom|month-end
  present_edge end year: eoy|year-end
  end_of_day: (the|) (eod|end of day|end of the day|end of today)
  rest_of: (rest|remainder) of
  holiday 1 1: new year('s|s|) (day|)
  holiday 2 14: valentine('s|s|) day
  holiday 10 31: halloween
  holiday 12 24: (christmas|xmas) eve
  holiday 12 25: (christmas|xmas) (day|)
  holiday 12 26: boxing day
  holiday 12 31: new year('s|s|) eve
  holiday 3 17: (st|st.|saint) patrick('s|s|) day
  holiday 7 4: independence day
  easter -2: good friday
  easter 0: easter (sunday|)
  easter 1: easter monday
  from_now: in|in another
  later: from now|later|hence|from right now|('|'s|s'|) time
  ago: ago|back|earlier
  counted_from: from
  # Times of day
  oclock: o'clock|oclock|o clock
  hours: h
  ish: ish|-ish
  noon 12: (12|twelve|) (noon|mid-day)
  noon 24: (12|twelve|) mid-night
  meridiem 0: am|a m|in the am
  meridiem 12: p m|in the pm
  short_meridiem 0: a
  short_meridiem 12: p
  minute_mark: minute(s|)|min(s|)
  past: past
  to_hour: to|till|til
  before_hour 30: half (past|after|)
  before_hour 15: (a|) quarter (past|after)
  before_hour -15: (a|) quarter (to|till|til|before|of)
  before_hour 10: ten after
  before_hour 20: twenty after
  before_hour 25: twenty-five after
  day_part 0 12: morning
  day_part 0 9: early morning|early hours of the morning
  adverb_part 0 9: early in the morning
  day_part 9 12: late morning
  day_part 12 14: lunch(time| time|)
  day_part 12 19: afternoon
  day_part 12 15: early afternoon
  day_part 16 19: late afternoon
  day_part 18 24: evening
  day_part 18 21: early evening
  day_part 21 24: late evening
  day_part 9 11: mid-morning
  day_part 14 17: mid-afternoon
  night 18 24: night|nite
  night 21 24: late night|late at night
  adverb_part 13 17: after lunch
  adverb_part 15 21: after school
  adverb_part 17 21: after work
  dated_part 0 18 24: tonight|tonite
  dated_part 0 21 24: late (tonight|tonite)
  dated_part 1 21 24: late tomorrow night
  dated_part -1 21 24: late last night
  zone Europe/Berlin: cet|cest
  zone America/New_York: est|et|eastern (time|)
  zone America/Chicago: cst|cdt|ct|central time
  zone America/Denver: mst|mdt|mountain time
  zone America/Los_Angeles: pt|pacific (time|)
  zone Europe/London: (uk|london) time
  # Ranges
  from: from|starting (from|on|)|beginning
  to: to|through|thru
  between: between
  starting: not (before|until|earlier than)|no earlier than
  verb: may
  part_after_date 12 19: pm|p.m(.|)
  sign MYR: ringgit
  hours_mark: hrs|hours
  zone_word: time
  weeks_on 1: week
  day_from 7: a week on
  word: (will|(going|supposed|has|have) to|should|can|would|it|they) last|(stand|stop|come|drop|swing|pass) by|
    check(ing|)-in|(once|twice|times) (a|an)|(the|my|an|current) apr|pound(s|) of|my two cents|
    (card|account|number) ending in
  later_than: after
  thousand_of $: grand
  lone_number 0: none
  lone_number 1: single
  lone_number 2: (a|) (couple|pair)
  lone_number 12: dozen
  weekday_holiday 11 3 4: thanksgiving (day|)
  weekday_holiday 9 0 1: labor day
  weekday_holiday 5 0 -1: memorial day
  year_mark: ad
  until: until(l|)|till|til|up until|through|not after
  before: before|earlier than|prior to
  by: by|no later than|not later than
  after: after|later than
  since: since
  after_mark: onward(s|)|or later
  before_mark: at the latest|or earlier
  inside: within|(within|in|over|for|during) the (next|coming|upcoming)
  inside_past: (within|in|over|for|during) the (last|past)
  unread_before: every|each|every other|except|ides of|eve of|(business|working|work) day(s|)|(anytime|any time|any day) but|
    (mon|tues|wednes|thurs|fri|satur|sun)days|weekends|weekdays|name is|mr(s|)(.|)|ms|code|version|ratio|orthodox|chapter|rated|size|apt(.|)|apartment|flat|ref(.|)
  unread_after: ist|(mon|tues|wednes|thurs|fri|satur|sun)days|weekends|weekdays|every|each
  written_fraction 0.75: three-quarters
  written_fraction 0.6666666666666666: two-thirds
  written_fraction 0.3333333333333333: one-third
  decade_mark: s|'s
  same_time: (at|) this time
  refers_back: next (day|morning)|following|later|earlier|previous
  usual_hours 17 22: dinner|supper|dine|table|drinks
  usual_hours 4 10: wake|breakfast
  past_cue: (i|we) (just|already|) (paid|spent|bought|ordered|sent|transferred|received|withdrew|deposited)|
    (was|were|been|got) (charged|billed|debited|declined|stolen)|(did|have) (i|we) (spend|spent|pay|buy|earn)
  future_cue: will|'ll|to be|due|arrive(s|)|arriving|deliver(y|)|if|should|
    ticket(s|)|flight|hotel|room|trip|reservation|booking|appointment|book|reserve|schedule
  statement: statement(s|)|transactions|invoice|receipt(s|)
  doubtful: april|june
  pronoun: one
  vague: may|march|second|sat|sun|mar|wed|now|jan|mon|am|early|late|back|earlier|later|time|fall|spring|
    c|p|grand|et|ct|lunch
  idiom: ones|no one|this one|that one|which one|new one|old one|other one|at one point|24/7|first name|
    first of all|good (morning|afternoon|evening|night)|(black|cyber|palm|ash|holy|super) (friday|monday|sunday|wednesday|tuesday|saturday)|
    last minute|happy new year|merry christmas|at the end of the day|one day at a time|the second time|
    (at|on) (first|second) (glance|sight|thought|thoughts)|(hundreds|thousands|millions|dozens) of (dollars|euros|pounds|)|at one of|
    next day off
