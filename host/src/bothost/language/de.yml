# German
words:
  yes: [ja, j, jawohl, jep, klar, genau, gern, gerne, richtig, stimmt, einverstanden, in ordnung,
    bestätigen, mach das, natürlich, korrekt, das stimmt, stimmt so, das ist richtig, das passt,
    passt, alles richtig, perfekt, annehmen]
  after_yes: [das, ist, so, alles, es, und, gut, jetzt, weiter]
  no: [nein, nee, nö, lieber nicht, auf keinen fall, ablehnen]
  cancel: [abbrechen, abbruch, stopp, vergiss es, doch nicht, lass es, beenden]
  skip: [überspringen, ueberspringen, auslassen]
  true: [wahr, an, ein]
  false: [falsch, aus]
  polite: [bitte, danke, vielen dank]
  back: [zurück, vorherige frage, letzte frage, rückgängig]
  human: [mensch, menschen, mitarbeiter, mitarbeiterin, berater, kundenservice, jemandem]
  contact: [sprechen, reden, verbinden]
  also_an_answer: [mitarbeiter, mitarbeiterin, berater, kundenservice]
  correction: [ich meinte, ich meine, ändern, ändere, mach daraus, stattdessen, korrektur]
  second_thought: [eigentlich, entschuldigung, moment, warte, doch, lieber]
  doubt: [nicht, kein, keine, keinen, nie, außer, aber, oder, falsch, einen moment]
  filler: [ich, wir, sie, mich, mir, mein, meine, es, das, der, die, den, ein, eine, einen, einem,
    ist, am, um, auf, zu, mit, für, etwa, dann, also, ach, einfach, jetzt, alles, will, möchte,
    kann, können, nehme, hätte, gern, gerne, gehen, geh, schritt, echten, passt]
  refusal: [will kein, will keinen, will keine, will nicht, möchte nicht, brauche kein]
  negation: [nicht, nie, niemals, kein, keine, keinen, keinem, keiner, keinesfalls]
  no_negation: [warum nicht, nicht nur, oder nicht, kann nicht, weiß nicht, nicht sicher,
    verstehe nicht, nicht vergessen, vergiss nicht, kein problem, nicht schlecht]
  until: [bis]
  people: [personen, person, leute, gäste, erwachsene]
  duration: [minute, minuten, stunde, stunden, tag, tage, woche, wochen, monat, monate, jahr, jahre]
  name: [name, vorname, nachname]
  introduction: [ich heiße, mein name ist, auf den namen]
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
  confirm_cancelled: Gut, das mache ich nicht.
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
  cannot_skip: Ohne diese Angabe geht es nicht weiter.
  cannot_go_back: Es gibt keine frühere Frage.
  already_done: Das ist bereits ausgeführt und lässt sich nicht mehr ändern.
  corrected: Gut, ich habe das in {value} geändert.
  no_handoff: Leider kann ich hier nicht mit einer Person verbinden.
  choose: "Bitte wählen Sie:"
  choose_or_cancel: Bitte wählen Sie eine der Optionen oder senden Sie {cancel}.
  skip_for_default: "(Senden Sie {skip} für: {default})"
  skip_optional: (Senden Sie {skip}, um die Frage zu überspringen.)
  use_the_form: Bitte füllen Sie das Formular aus, oder brechen Sie ab.
  field_error: "{field}: {error}"
  required: Diese Angabe ist erforderlich.
  not_yes_or_no: Bitte antworten Sie mit Ja oder Nein.
  not_a_number: Bitte geben Sie eine Zahl ein.
  not_a_date: bitte ein Datum angeben, etwa 2030-12-31.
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

  anything_else: Kann ich sonst noch etwas für Sie tun?
  back_to: Zurück zu „{name}“.
  go_on_with: Sollen wir mit „{name}“ weitermachen?
  which_of: "Was meinen Sie: {name}?"
  switch_to: Sollen wir jetzt zu „{name}“ wechseln?
  finish_first: Schließen wir das erst ab, danach kommt „{name}“.
  changed: Gut, ich habe das geändert.
  stopped: Gut, ich habe „{name}“ abgebrochen.
  start_again: Ich wurde gerade aktualisiert und habe leider den Faden verloren. Bitte beginnen Sie von vorn.
  rephrase: Das habe ich leider nicht verstanden. Können Sie es anders sagen?
  cannot_help: Dabei kann ich leider nicht helfen.
  handing_over: Ich verbinde Sie mit einem Menschen.
  operator_joined: "{name} ist dem Chat beigetreten."
  bot_is_back: Sie schreiben jetzt wieder mit dem Bot.
  nobody_came: Leider ist gerade niemand frei. Sie können es später erneut versuchen oder mit mir weitermachen.
  change_it: Gut, ändern wir das.
  are_you_satisfied: Sind Sie mit meiner Hilfe zufrieden?
  thanks_for_feedback: Danke für Ihre Rückmeldung.

  web_empty: Wie kann ich helfen?
  web_message: Nachricht schreiben
  web_send: Senden
  web_conversation: Unterhaltung
  web_new_conversation: Neue Unterhaltung
  web_confirm_new: Neue Unterhaltung beginnen? Zu dieser können Sie nicht zurückkehren.
  web_cancel: Abbrechen
  web_open: Chat öffnen
  web_close: Chat schließen
  web_unread: Neue Nachricht
  web_you: Sie
  web_writing: Schreibt…
  web_earlier: Frühere Nachrichten anzeigen
  web_sources: Quellen
  web_page: Seite
  web_data: Daten
  web_truncated: Diese Antwort wurde an ihrer Längengrenze abgeschnitten.
  web_rate_up: Hilfreich
  web_rate_down: Nicht hilfreich
  web_picture: Bild
  web_add_picture: Bild hinzufügen
  web_remove_picture: Bild entfernen
  web_show_picture: Bild anzeigen von
  web_bad_picture: Diese Datei ist kein Bild, das sich senden lässt.
  web_add_file: Datei hinzufügen
  web_remove_file: "{name} entfernen"
  web_file_link: oder Link einfügen
  web_uploading: Wird hochgeladen…
  web_bad_file: Diese Art von Datei lässt sich nicht lesen. Möglich sind {kinds}.
  web_file_too_large: Eine Datei darf höchstens {max} MB groß sein.
  web_file_limit: Es lassen sich keine weiteren Dateien hinzufügen.
  web_waiting: Warten auf eine Person…
  web_operator: Kundendienst
  web_chatting_with: Im Gespräch mit {name}
  web_sign_in: Bitte melden Sie sich an, um zu chatten.
  web_unreachable: Der Server ist nicht erreichbar.
  web_retry: Erneut versuchen
