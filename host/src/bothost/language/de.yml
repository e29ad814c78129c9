# German
words:
  yes: [ja, j, jawohl, jep, klar, genau, gern, gerne, richtig, stimmt, einverstanden, in ordnung,
    bestätigen, mach das]
  no: [nein, nee, nö, lieber nicht, auf keinen fall]
  cancel: [abbrechen, abbruch, stopp, vergiss es]
  skip: [überspringen, ueberspringen, auslassen]
  true: [wahr, an, ein]
  false: [falsch, aus]
  polite: [bitte, danke, vielen dank]
  question_start: [wie viel, wie viele, wieviel, wie lange, wie oft, wie kann, wie ist, wie funktioniert,
    was ist, was sind, was kostet, was kann, wann ist, wann kommt, wann kann, wo ist, wo sind, wo kann,
    wo finde, warum, wieso, wer ist, welche, welcher, welches, gibt es]
  question_end: []
  hesitation_start: [vielleicht, eventuell, wie wäre es, wie wär's, wie wärs, sagen wir]
  hesitation: ["geht das?", "passt das?"]
  invitation: [frage, nachricht, kommentar, anliegen, beschreib, betreff, helfen, hilfe, rückmeldung]

messages:
  yes: Ja
  no: Nein
  confirm: Soll ich das so ausführen?
  confirm_yes: Ja
  confirm_no: Nein
  did_you_mean: Meinten Sie „{intent}“?
  cancelled: Abgebrochen.
  internal_error: Entschuldigung, bei mir ist etwas schiefgelaufen. Bitte versuchen Sie es noch einmal.
  message_too_long: Die Nachricht ist zu lang.
  busy: Im Moment gehen zu viele Nachrichten ein. Bitte warten Sie kurz.
  cannot_answer: Das kann ich im Moment leider nicht beantworten.
  unknown_answer: Das weiß ich leider nicht.
  source: "Quelle: {citation}"
  page: Seite {page}
  taught_answers: hinterlegte Antworten

  invalid_answer: Diese Antwort kann ich leider nicht verwenden.
  choose: "Bitte wählen Sie:"
  choose_or_cancel: Bitte wählen Sie eine der Optionen oder senden Sie {cancel}.
  skip_for_default: "(Senden Sie {skip} für: {default})"
  skip_optional: (Senden Sie {skip}, um die Frage zu überspringen.)
  field_error: "{field}: {error}"
  required: Diese Angabe ist erforderlich.
  not_yes_or_no: Bitte antworten Sie mit Ja oder Nein.
  not_a_number: Bitte geben Sie eine Zahl ein.
  too_small: Der Wert muss mindestens {min} betragen.
  too_large: Der Wert darf höchstens {max} betragen.
  too_long: Erlaubt sind höchstens {max} Zeichen.
  not_a_choice: "Zur Auswahl stehen: {choices}."
  not_a_file: Bitte senden Sie eine Datei oder einen Link zu einer Datei.
  too_many_files: Es sind zu viele Dateien (höchstens {max}).

  workflow_failed: Entschuldigung, ein Schritt dieses Ablaufs ist fehlgeschlagen.
  workflow_changed: Der Ablauf hat sich inzwischen geändert. Bitte beginnen Sie von vorn.
  workflow_too_deep: "Der Ablauf wurde gestoppt: Er ist mehr als {limit} Ebenen tief verschachtelt."
  workflow_too_long: "Der Ablauf wurde gestoppt: Die Grenze von {limit} Schritten ist erreicht."
  workflow_disconnected: "Der Ablauf wurde gestoppt: Die Verbindung wurde getrennt."
