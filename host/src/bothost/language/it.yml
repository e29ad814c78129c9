# Italian
words:
  yes: [sì, certo, certamente, va bene, d'accordo, esatto, confermo, conferma, procedi, vai pure,
    giusto, è giusto, corretto, è corretto, proprio così, perfetto, accetto, accetta]
  after_yes: [è, tutto, così, e, bene, pure, ora]
  no: [no, meglio di no, assolutamente no, rifiuta]
  cancel: [annulla, annullare, interrompi, lascia stare, lascia perdere, non importa, fa niente,
    esci]
  skip: [salta, saltare]
  true: [vero, attivo]
  false: [falso, disattivo]
  polite: [per favore, per piacere, grazie, grazie mille]
  back: [indietro, torna indietro, tornare indietro, domanda precedente]
  human: [umano, operatore, operatrice, persona, persona vera, qualcuno, servizio clienti]
  contact: [parlare, passami]
  also_an_answer: [non importa, persona, qualcuno, servizio clienti]
  correction: [volevo dire, intendevo, cambia, cambiare, modifica, facciamo, invece]
  second_thought: [anzi, in realtà, scusa, scusi, aspetta]
  doubt: [non, no, mai, tranne, ma, o, sbagliato, un momento, un attimo]
  filler: [io, mi, mio, mia, il, lo, la, un, una, è, sono, a, al, con, di, in, per, circa, allora,
    ora, tutto, voglio, vorrei, posso, prendo, preferisco, va bene]
  refusal: [non voglio, non mi serve, non più]
  negation: [non, mai, nessun, nessuna]
  no_negation: [perché non, non solo, non posso, non riesco, non so, non ricordo, non capisco,
    non dimenticare, nessun problema, non male, come mai]
  until: [fino a, al, a]
  people: [persone, persona, ospiti, adulti]
  duration: [minuti, ora, ore, giorno, giorni, settimana, settimane, mese, mesi, anno, anni]
  name: [nome, cognome]
  introduction: [mi chiamo, il mio nome è, a nome]
  question_start: [quanto costa, quanto tempo, quanti, quante, qual è, quali sono, che cos'è, cos'è,
    come posso, come funziona, come si fa, quando posso, dov'è, dove posso, dove si trova, chi è]
  question_end: []
  hesitation_start: [forse, magari, facciamo, che ne dici, che ne dice]
  hesitation: ["va bene?"]
  invitation: [domanda, richiesta, messaggio, oggetto, dettagli, aiut, segnalazione]

messages:
  yes: Sì
  no: No
  confirm: Posso procedere?
  confirm_yes: Sì
  confirm_no: No
  confirm_cancelled: Va bene, non lo faccio.
  did_you_mean: Intendevi «{intent}»?
  cancelled: Operazione annullata.
  internal_error: Mi dispiace, qualcosa è andato storto. Riprova, per favore.
  message_too_long: Il messaggio è troppo lungo.
  busy: In questo momento ci sono troppi messaggi. Attendi un attimo, per favore.
  cannot_answer: Mi dispiace, al momento non posso rispondere.
  unknown_answer: Mi dispiace, non lo so.
  source: "Fonte: {citation}"
  page: pagina {page}
  taught_answers: risposte salvate

  invalid_answer: Mi dispiace, questa risposta non è valida.
  cannot_skip: Mi serve questa risposta per continuare.
  cannot_go_back: Non c'è una domanda precedente.
  already_done: È già stato eseguito, quindi non posso modificarlo.
  corrected: Va bene, l'ho cambiato in {value}.
  no_handoff: Mi dispiace, qui non posso passare a un operatore.
  choose: "Scegli un'opzione:"
  choose_or_cancel: Scegli una delle opzioni oppure invia {cancel}.
  skip_for_default: "(Invia {skip} per usare: {default})"
  skip_optional: (Invia {skip} per saltare la domanda.)
  use_the_form: Compila il modulo oppure annullalo.
  field_error: "{field}: {error}"
  required: questo dato è obbligatorio.
  not_yes_or_no: rispondi sì o no.
  not_a_number: inserisci un numero.
  not_a_date: deve essere una data, come 2030-12-31.
  too_small: il valore minimo è {min}.
  too_large: il valore massimo è {max}.
  too_long: il testo non può superare i {max} caratteri.
  not_a_choice: le opzioni sono {choices}.
  not_a_file: invia un file o il link a un file.
  too_many_files: ci sono troppi file (al massimo {max}).

  workflow_failed: Mi dispiace, un passaggio di questa procedura non è riuscito.
  workflow_changed: Nel frattempo la procedura è cambiata. Ricomincia da capo, per favore.
  workflow_too_deep: "La procedura è stata interrotta: supera i {limit} livelli di annidamento."
  workflow_too_long: "La procedura è stata interrotta: ha raggiunto il limite di {limit} passaggi."
  workflow_disconnected: "La procedura è stata interrotta: la connessione è stata chiusa."

  anything_else: Posso fare altro per lei?
  back_to: Torniamo a «{name}».
  go_on_with: Continuiamo con «{name}»?
  which_of: "Quale intende: {name}?"
  switch_to: Passiamo ora a «{name}»?
  finish_first: Finiamo prima questo, poi passiamo a «{name}».
  changed: Va bene, l'ho modificato.
  stopped: Va bene, ho interrotto «{name}».
  start_again: Mi dispiace, sono appena stato aggiornato e ho perso il filo. Ricominci, per favore.
  rephrase: Mi dispiace, non ho capito. Può dirlo in un altro modo?
  cannot_help: Mi dispiace, non posso aiutare in questo.
  handing_over: La metto in contatto con una persona.
  operator_joined: "{name} partecipa ora alla chat."
  bot_is_back: La chat è tornata al bot.
  nobody_came: Mi dispiace, al momento nessuno è disponibile. Puoi riprovare più tardi o continuare con me.
  change_it: Va bene, modifichiamolo.
  are_you_satisfied: Le è stato utile il mio aiuto?
  thanks_for_feedback: Grazie per il suo parere.

  web_empty: Come posso aiutarti?
  web_message: Scrivi un messaggio
  web_send: Invia
  web_conversation: Conversazione
  web_new_conversation: Nuova conversazione
  web_confirm_new: Iniziare una nuova conversazione? Non potrai tornare a questa.
  web_cancel: Annulla
  web_open: Apri la chat
  web_close: Chiudi la chat
  web_unread: Nuovo messaggio
  web_you: Tu
  web_writing: Sta scrivendo…
  web_earlier: Mostra i messaggi precedenti
  web_sources: Fonti
  web_page: pagina
  web_data: Dati
  web_truncated: Questa risposta è stata interrotta al limite di lunghezza.
  web_rate_up: Utile
  web_rate_down: Non utile
  web_picture: Immagine
  web_add_picture: Aggiungi un'immagine
  web_remove_picture: Rimuovi l'immagine
  web_show_picture: Mostra l'immagine da
  web_bad_picture: Questo file non è un'immagine che si può inviare.
  web_add_file: Aggiungi un file
  web_remove_file: Rimuovi {name}
  web_file_link: oppure incolla un link
  web_uploading: Caricamento…
  web_bad_file: Questo tipo di file non può essere letto. Sono ammessi {kinds}.
  web_file_too_large: Un file può avere al massimo {max} MB.
  web_file_limit: Non si possono aggiungere altri file.
  web_waiting: In attesa di un operatore…
  web_operator: Assistenza
  web_chatting_with: In chat con {name}
  web_sign_in: Accedi per chattare.
  web_unreachable: Il server non è raggiungibile.
  web_retry: Riprova
