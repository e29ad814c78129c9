words:
  # Numbers
  a: um|uma
  and: e
  or: ou
  minus: menos|negativo
  point: vírgula|ponto
  leading_point: vírgula|ponto
  zero: zero
  half 0.5: meio|meia
  quarter 0.25: quarto(s|)
  spelt 1: um|uma
  spelt 2: duas
  spelt 3: três
  spelt 14: catorze|quatorze
  spelt 50: cinquenta|cincoenta
  spelt 16: dez e seis
  spelt 17: dez e sete
  spelt 18: dez e oito
  spelt 19: dez e nove
  scale 12: dúzia(s|)
  scale 1000: mil
  scale 1000000: milhão|milhões|mi
  scale 1000000000: bilhão|bilhões|bi
  scale 10: dezena(s|)
  count 2: um par de
  count 3: alguns|algumas
  ordinal_mark: º|ª|°
  digit 0: zero
  digit 1: um
  digit 2: dois
  digit 3: três
  digit 4: quatro
  digit 5: cinco
  digit 6: seis|meia
  digit 7: sete
  digit 8: oito
  digit 9: nove
  # Money
  currency BRL: real|reais|conto(s|)
  currency $: dólar(es|)
  currency £: libra(s|)
  currency ESP: peseta(s|)|pta(s|)
  currency cent: centavo(s|)|cêntimo(s|)
  # Durations
  unit year: ano(s|)
  unit quarter: trimestre(s|)
  unit month: mês|meses
  unit week: semana(s|)
  unit day: dia(s|)
  unit hour: hora(s|)|hr(s|)
  unit minute: minuto(s|)|min(s|)
  unit second: segundo(s|)
  short_unit hour: h|hs
  short_unit second: s|seg(s|)
  length day 15: quinzena(s|)
  plural: dias|semanas|meses|anos|horas|minutos
  # Small words
  the: o|a|os|as
  day_word: (este|neste|no|) dia
  of: de|do|da
  on: no|na
  in: em|ao|no|na|pela|durante|de|à
  at: às|pelas|por volta das|lá pelas|para as|umas|das
  for: por|durante
  but: mas
  about: aproximadamente|cerca de|mais ou menos
  link: eu|me|você|é|está|tá|seria|se|que|para|pra|com|por|obrigad(o|a)|ok|não|pode|fica|tenho|vou|
    tem|vai|dá|serve|funciona|mesmo
  # Dates
  weekday 0: segunda|2ª-feira
  weekday 1: terça|3ª-feira
  weekday 2: quarta|4ª-feira
  weekday 3: quinta|5ª-feira
  weekday 4: sexta|6ª-feira
  relative second 0: agora (mesmo|)|já|neste instante
  relative day 0: hoje|hj|(nesse|neste) momento
  relative day 1: amanhã
  relative day 2: depois de amanhã
  relative day -1: ontem
  relative day -2: ante-ontem|antes de ontem|antontem
  shift 0: (n|d|)es(t|s)(e|a)
  shift -1: últim(o|a|os|as)|passad(o|a|os|as)
  coming 1: próxim(o|a|os|as)
  shift_after 1: que vem|seguinte(s|)
  coming_after 1: próxim(o|a|os|as)
  shift_after -1: passad(o|a|os|as)|anterior(es|)
  shift_after -2: retrasad(o|a)
  shift_after 0: a(c|)tual|corrente
  final: últim(o|a)
  rank -2: penúltim(o|a)
  weekend: (fim|final)-de-semana|fds
  year_word: ano (de|)
  edge start: início|começo|princípio
  edge middle: meio|meados
  edge end: fim|final
  edge first_half: primeira quinzena
  edge second_half: segunda quinzena
  rest_of: resto
  holiday 1 1: ano novo|réveillon
  holiday 12 24: véspera de natal
  holiday 12 25: natal
  holiday 12 31: véspera de ano novo
  easter -2: sexta-feira santa
  easter 0: (domingo de|) páscoa
  from_now: em|daqui (a|)
  later: depois|mais tarde|a partir de agora
  ago_before: há|faz
  ago: atrás
  # Times of day
  h: h|hs
  hours: hora(s|)|hrs
  ish: em ponto
  noon 12: meio-dia
  noon 24: meia-noite
  noon 13: à uma (hora|)
  meridiem 0: am
  minute_mark: minuto(s|)|min
  and_minutes: e
  less: menos
  to_hour: para|pra|pras|pro
  after_hour 15: e um quarto
  after_hour 30: e meia
  after_hour 45: e três quartos
  before_hour -15: um quarto para
  day_part 4 12: manhã
  day_part 0 6: madrugada
  day_part 12 14: (hora do|) almoço
  day_part 12 19: tarde
  day_part 9 12: (fim|final) da manhã
  day_part 12 15: (começo|início) da tarde
  day_part 16 19: (fim|final) da tarde
  night 18 24: noite|noitinha
  part_after_date 4 9: cedo
  # Ranges
  from: de|do|da|das|desde
  to: a|ao|até (ao|)
  weak_to: às|à
  between: entre
  lone_number 2: um par
  starting: não antes (de|do|da|das)
  ordinal 7: sétim(o|a)
  ordinal 10: décim(o|a)
  unread_after: útil|úteis|verão|inverno|outono|primavera|semestre
  until: até (ao|)|não depois (de|do|da|das)
  before: antes (de|do|da|das)
  after: depois (de|do|da|das)|após|a partir (de|do|da|das)
  since_or_from: desde
  inside: nos próximos|nas próximas|em até|dentro de
  inside_past: nos últimos|nas últimas
  unread_before: cada|tod(o|a)|todos os|todas as|exceto|quinzena|véspera|
    nome é|me chamo|rua|avenida|praça|versão|dura|qta|tamanho|capítulo
  same_time: a es(t|s)a hora
  refers_back: seguinte|anterior|mais tarde
  usual_hours 18 22: jantar|mesa
  usual_hours 4 10: acord(e|ar)|despertador
  past_cue: paguei|comprei|gastei|pedi|recebi|transferi|fiz|cobraram|(fui|foi) cobrad(o|a)
  future_cue: vai|será|entrega|chegar|ingresso(s|)|passage(m|ns)|voo|hotel|consulta|reserva(r|)|agendar
  word: rio de janeiro|domino
  statement: extrato
  counted: por cento
  doubtful: segunda|quarta|quinta|sexta
  adverb_part 13 17: depois do almoço
  vague: um|uma|agora|já|segundo|tarde|depois|mi
  idiom: (segunda|quarta|quinta|sexta) (via|vez|opção|parcela|etapa|tentativa)|bo(m|a) (dia|tarde|noite|fim de semana)|
    feliz (natal|ano novo)|café da manhã|até amanhã|por cento
