edges:
  start: {year: [1, 2], month: [1, 5], week: [1, 2]}
  middle: {year: [5, 8], month: [10, 19], week: [3, 4]}
  end: {year: [11, 12], month: [21, 31], week: [4, 7]}
  first_half: {month: [1, 14]}
  second_half: {month: [15, 31]}
words:
  # Numbers
  a: un|une
  and: et
  or: ou
  minus: moins
  point: virgule
  half 0.5: demi(e|)
  quarter 0.25: quart(s|)
  spelt 0: zero
  spelt 1: un|une
  spelt 9: neuf
  scale 12: douzaine(s|)
  scale 1000: mille
  scale 1000000: million(s|)
  scale 1000000000: milliard(s|)
  count 3: quelques
  ordinal_mark: er|ère|re|e|ème
  ordinal 2: second(e|)|deuxième
  ordinal 1: premier|première
  ordinal 3: troisième
  ordinal 4: quatrième
  ordinal 5: cinquième
  digit 0: zéro
  digit 1: un
  digit 2: deux
  digit 3: trois
  digit 4: quatre
  digit 5: cinq
  digit 6: six
  digit 7: sept
  digit 8: huit
  digit 9: neuf
  # Money
  currency EUR: balles
  currency £: livre(s|)
  currency CHF: franc(s|)
  currency cent: centime(s|)|penny|pence
  # Durations
  unit year: an(s|)|année(s|)
  unit quarter: trimestre(s|)
  unit month: mois
  unit week: semaine(s|)
  unit day: jour(s|)|journée(s|)
  unit hour: heure(s|)
  unit minute: minute(s|)|min(s|)|mn
  unit second: seconde(s|)|sec(s|)
  short_unit day: j
  short_unit hour: h
  short_unit second: s
  fixed_length minute 30: (une|) demi-heure
  fixed_length minute 15: (un|) quart d'heure
  plural: jours|semaines|années|heures|minutes
  # Small words
  the: le|la|les|l'
  the_day: le|du|au
  of: de|du|d'|des
  on: le
  in: en|au|dans|pendant|durant|dès
  at: à|vers|aux alentours de
  for: pour|pendant
  but: mais
  about: environ|plutôt|à peu près|exactement
  link: je|j|nous|on|vous|il|elle|c|ça|si|s|svp|stp|merci|avec|chez|est|serait|me|m|ok|alors|donc|pas|par
  street: rue|avenue|boulevard|place|allée|impasse|chemin
  # Dates
  month 1: jan(.|)
  month 2: fév(.|)
  month 7: jui(.|)|juill(.|)
  month 9: sep(.|)
  relative second 0: maintenant|tout de suite|immédiatement
  relative day 0: aujourd'hui|aujourd hui|aujourdhui|auj|ce jour|en ce moment|dans la journée
  relative day 1: demain|lendemain|jour (suivant|d'après)|2main|dmain
  relative day 2: après-demain|surlendemain
  relative day -1: hier|la veille|jour (précédent|d'avant)
  relative day -2: avant-hier|avant-veille
  relative month 0: ce mois-ci
  relative week 0: dans la semaine
  day_from 1: lendemain (de|du)
  day_from -1: (la|) veille (de|du)
  shift 0: ce|cet|cette
  shift -1: dernier(s|)|dernière(s|)
  coming 1: prochain(e|s|es|)
  coming_after 1: prochain(e|s|es|)|qui vien(t|nent)|à venir
  shift_after 1: suivant(e|s|es|)|d'après
  weeks_on 1: en (huit|8)
  weeks_on 2: en (quinze|15)
  shift_after -1: dernier(s|)|dernière(s|)|passé(e|s|es|)|précédent(e|s|es|)|d'avant
  final: dernier|dernière
  rank -2: avant-dernier|avant-dernière
  weekend: week-end|we|w-e
  year_word: année
  season_dates 3 20 6 21: printemps
  season_dates 6 21 9 23: été
  season_dates 9 23 12 21: automne
  season_dates 12 21 3 20: hiver
  edge start: début
  edge middle: mi|milieu
  edge end: fin
  edge first_half: (première|1ère) quinzaine
  edge second_half: (deuxième|seconde|2ème) quinzaine
  present_edge workdays week: en semaine
  rest_of: reste
  holiday 1 1: nouvel an|jour de l'an|premier de l'an
  holiday 2 14: (saint|st)-valentin
  holiday 5 1: fête du travail
  holiday 11 1: (jour de la|journée de la|) toussaint
  holiday 11 2: jour des morts
  holiday 12 24: (réveillon|soir|nuit) de noël
  holiday 12 25: (jour de|) noël
  holiday 12 31: (saint|st)-sylvestre
  easter 0: (dimanche de|) pâques
  easter 1: lundi de pâques
  from_now: dans
  later: plus tard|à partir de maintenant
  from_today 1: après
  from_today -1: avant
  ago_before: il y a|il ya
  ago: plus tôt|auparavant
  # Times of day
  h: h
  hours: heure(s|)
  ish: pile|précises|environ
  noon 12: midi
  noon 24: minuit
  minute_mark: minute(s|)|min|mn
  less: moins
  after_hour 15: et quart|un quart
  after_hour 30: et demi(e|)
  after_hour 45: (et|) trois quarts
  after_hour -15: moins (le|un|) quart
  day_part 4 12: matin|matinée|mat
  day_part 7 9: début de (la|) matinée|matin tôt
  adverb_part 7 9: tôt (le matin|dans la matinée)
  day_part 9 11: milieu de (la|) matinée
  day_part 10 12: fin de (la|) matinée
  day_part 12 14: déjeuner|heure du déjeuner|début (d'|de l')(après-midi|aprem)
  day_part 12 19: après-midi|aprem
  day_part 14 17: milieu (d'|de l')(après-midi|aprem)
  day_part 17 19: fin (d'|de l')(après-midi|aprem)
  day_part 6 10: début de (la|) journée
  day_part 11 16: milieu de (la|) journée
  day_part 17 21: fin de (la|) journée
  day_part 18 24: soir|soirée
  day_part 18 21: début de (la|) soirée
  day_part 21 24: fin de (la|) soirée
  adverb_part 21 24: tard (le soir|dans la soirée)
  night 24 28: nuit
  adverb_part 10 12: avant le déjeuner
  adverb_part 13 17: après (le|) déjeuner
  adverb_part 17 21: après le (travail|boulot)
  # Ranges
  from: de|du|d'
  from_day: du
  to: au|jusqu'au
  weak_to: à
  between: entre
  meridiem 0: am
  lone_number 12: douzaine
  unread_after: ouvré(s|)|ouvrable(s|)
  until: jusqu'(à|en|)|jusque|au plus tard|pas après
  before: avant
  by: d'ici (à|)
  after: après
  starting: à (partir|compter) (de|d'|)|pas avant
  since: depuis
  before_mark: au plus tard
  inside: d'ici|sous|dans les
  unread_before: chaque|tous les|toutes les|sauf|quinzaine|
    (lun|mar|mercre|jeu|vendre|same)dis|dimanches|m'appelle|rue (du|)|version|dure|durée (de|)|taille|chapitre
  same_time: à cette heure(-ci|)
  refers_back: lendemain|surlendemain|veille|suivant(e|)|précédent(e|)|d'après|d'avant|plus (tard|tôt)
  usual_hours 18 22: dîner|table
  usual_hours 4 10: réveil(le|ler|lez|)|petit-déjeuner
  past_cue: (ai|avons) (payé|acheté|commandé|dépensé|reçu|envoyé)|été (débité|prélevé|facturé)(e|s|)
  future_cue: sera|livraison|si|billet(s|)|place(s|)|vol|hôtel|chambre|rendez-vous|réserver
  word: javier|livres de|férier
  written_fraction 0.75: trois quarts
  statement: relevé|opérations|facture
  counted: pour cent
  vague: un|une|seconde|maintenant|neuf|été|jui|mi|avant|après
  idiom: bon(ne|) (soir|soirée|nuit|journée|week-end|après-midi)|petit-déjeuner|joyeux noël|dernière minute|pour cent
