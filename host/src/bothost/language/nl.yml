# Dutch
words:
  yes: [ja, j, jazeker, jawel, zeker, graag, prima, oké, akkoord, klopt, is goed, doe maar,
    bevestigen, dat klopt, dat is goed, dat is juist, precies, natuurlijk, helemaal goed,
    accepteren]
  after_yes: [dat, het, is, alles, zo, en, goed, helemaal, nu]
  no: [nee, neen, liever niet, niet doen, weigeren]
  cancel: [annuleren, annuleer, stoppen, afbreken, laat maar, laat maar zitten, vergeet het,
    toch niet]
  skip: [overslaan, sla over]
  true: [waar, aan]
  false: [onwaar, uit]
  polite: [alstublieft, alsjeblieft, aub, bedankt, dank u, dank je, dank u wel, dank je wel, hoor]
  back: [terug, vorige, vorige vraag, ongedaan maken]
  human: [mens, medewerker, echt persoon, iemand, klantenservice]
  contact: [spreken, praten]
  also_an_answer: [vorige, medewerker, iemand, klantenservice]
  correction: [ik bedoel, ik bedoelde, maak er, maak het, wijzig, wijzigen, verander]
  second_thought: [eigenlijk, wacht, oeps, toch, liever]
  doubt: [niet, geen, nooit, behalve, fout, verkeerd, een moment]
  filler: [ik, mij, mijn, het, de, dat, een, is, op, om, naar, met, van, voor, ongeveer, dan, nu,
    alles, maar, wil, kan, mag, neem, doe, graag, ga, stap]
  refusal: [wil geen, wil niet, hoef geen, hoeft niet]
  negation: [niet, geen, nooit]
  no_negation: [waarom niet, niet alleen, of niet, kan niet, weet niet, niet zeker, begrijp niet,
    vergeet niet, niet vergeten, geen probleem, niet slecht]
  until: [tot, tot en met]
  people: [personen, persoon, mensen, gasten, volwassenen]
  duration: [minuten, uur, dag, dagen, week, weken, maand, maanden, jaar]
  name: [naam, voornaam, achternaam]
  introduction: [ik heet, mijn naam is, op naam van]
  question_start: [hoeveel, hoe lang, hoelang, hoe vaak, hoe laat, hoe kan, hoe werkt, wat is, wat zijn,
    wat kost, wanneer is, wanneer komt, wanneer kan, waar is, waar kan, waar vind, waarom, wie is, welke]
  question_end: []
  hesitation_start: [misschien, wellicht, wat dacht u van, wat dacht je van, zullen we]
  hesitation: ["kan dat?", "is dat goed?"]
  invitation: [vraag, vragen, bericht, opmerking, probleem, schrijving, beschrijf, omschrijf, onderwerp,
    hulp, toelichting]

messages:
  yes: Ja
  no: Nee
  confirm: Zal ik dit uitvoeren?
  confirm_yes: Ja
  confirm_no: Nee
  confirm_cancelled: Goed, dat doe ik niet.
  did_you_mean: Bedoelde u ‘{intent}’?
  cancelled: Geannuleerd.
  internal_error: Er is bij mij helaas iets misgegaan. Probeer het nog eens.
  message_too_long: Het bericht is te lang.
  busy: Er zijn op dit moment te veel berichten. Een ogenblik geduld, alstublieft.
  cannot_answer: Daar kan ik op dit moment helaas geen antwoord op geven.
  unknown_answer: Dat weet ik helaas niet.
  source: "Bron: {citation}"
  page: pagina {page}
  taught_answers: opgeslagen antwoorden

  invalid_answer: Dat antwoord kan ik helaas niet gebruiken.
  cannot_skip: Ik heb dit antwoord nodig om verder te gaan.
  cannot_go_back: Er is geen vorige vraag.
  already_done: Dat is al uitgevoerd, dus ik kan het niet meer wijzigen.
  corrected: Goed, ik heb dat gewijzigd in {value}.
  no_handoff: Sorry, ik kan hier niet doorverbinden met een medewerker.
  choose: "Maak een keuze:"
  choose_or_cancel: Kies een van de opties of stuur {cancel}.
  skip_for_default: "(Stuur {skip} voor: {default})"
  skip_optional: (Stuur {skip} om dit over te slaan.)
  use_the_form: Vul het formulier in of annuleer het.
  field_error: "{field}: {error}"
  required: dit is verplicht.
  not_yes_or_no: antwoord met ja of nee.
  not_a_number: dit moet een getal zijn.
  not_a_date: dit moet een datum zijn, zoals 2030-12-31.
  too_small: dit moet minimaal {min} zijn.
  too_large: dit mag maximaal {max} zijn.
  too_long: dit mag maximaal {max} tekens lang zijn.
  not_a_choice: u kunt kiezen uit {choices}.
  not_a_file: stuur een bestand of een link naar een bestand.
  too_many_files: dit zijn te veel bestanden (maximaal {max}).

  workflow_failed: Een stap in dit proces is helaas mislukt.
  workflow_changed: Het proces is intussen gewijzigd. Begin opnieuw, alstublieft.
  workflow_too_deep: "Het proces is gestopt: het is meer dan {limit} niveaus diep genest."
  workflow_too_long: "Het proces is gestopt: de limiet van {limit} stappen is bereikt."
  workflow_disconnected: "Het proces is gestopt: de verbinding is verbroken."

  anything_else: Kan ik nog iets anders voor u doen?
  back_to: Terug naar ‘{name}’.
  go_on_with: Zullen we verdergaan met ‘{name}’?
  which_of: "Wat bedoelt u: {name}?"
  switch_to: Zullen we nu overstappen op ‘{name}’?
  finish_first: We maken eerst dit af, daarna volgt ‘{name}’.
  changed: Goed, ik heb het gewijzigd.
  stopped: Goed, ik heb ‘{name}’ gestopt.
  start_again: Sorry, ik ben net bijgewerkt en ben de draad kwijt. Begin alstublieft opnieuw.
  rephrase: Sorry, dat begreep ik niet. Kunt u het anders zeggen?
  cannot_help: Sorry, daar kan ik niet mee helpen.
  handing_over: Ik verbind u door met een medewerker.
  operator_joined: "{name} neemt nu deel aan de chat."
  bot_is_back: U chat weer met de bot.
  nobody_came: Sorry, er is nu niemand beschikbaar. Probeer het later opnieuw, of ga met mij verder.
  change_it: Goed, dat passen we aan.
  are_you_satisfied: Bent u tevreden met mijn hulp?
  thanks_for_feedback: Bedankt voor uw reactie.

  web_empty: Hoe kan ik helpen?
  web_message: Schrijf een bericht
  web_send: Versturen
  web_conversation: Gesprek
  web_new_conversation: Nieuw gesprek
  web_confirm_new: Een nieuw gesprek beginnen? Teruggaan naar dit gesprek kan niet.
  web_cancel: Annuleren
  web_open: Chat openen
  web_close: Chat sluiten
  web_unread: Nieuw bericht
  web_you: Jij
  web_writing: Aan het typen…
  web_earlier: Eerdere berichten tonen
  web_sources: Bronnen
  web_page: pagina
  web_data: Gegevens
  web_truncated: Dit antwoord is afgebroken bij de maximale lengte.
  web_rate_up: Nuttig
  web_rate_down: Niet nuttig
  web_picture: Afbeelding
  web_add_picture: Afbeelding toevoegen
  web_remove_picture: Afbeelding verwijderen
  web_show_picture: Afbeelding tonen van
  web_bad_picture: Dit bestand is geen afbeelding die verstuurd kan worden.
  web_add_file: Bestand toevoegen
  web_remove_file: "{name} verwijderen"
  web_file_link: of plak een link
  web_uploading: Uploaden…
  web_bad_file: Dit soort bestand kan niet worden gelezen. Mogelijk zijn {kinds}.
  web_file_too_large: Een bestand mag hoogstens {max} MB groot zijn.
  web_file_limit: Er kunnen geen bestanden meer bij.
  web_waiting: Wachten op een medewerker…
  web_operator: Klantenservice
  web_chatting_with: In gesprek met {name}
  web_sign_in: Log in om te chatten.
  web_unreachable: De server is niet bereikbaar.
  web_retry: Opnieuw proberen
