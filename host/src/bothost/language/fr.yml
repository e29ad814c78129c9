# French. The space before a colon or a question mark, and inside quotes, is a no-break one.
words:
  yes: [oui, ouais, d'accord, bien sûr, volontiers, tout à fait, c'est ça, je confirme, confirmer,
    allez-y, vas-y, c'est bon, c'est bien ça, c'est exact, c'est correct, exactement, parfait,
    j'accepte, accepter]
  after_yes: [ça, c'est, tout, est, et, bien, bon, maintenant]
  no: [non, pas du tout, surtout pas, refuser]
  cancel: [annuler, annule, annulez, arrêter, arrête, laisse tomber, laissez tomber, oublie ça,
    oubliez ça, tant pis, quitter]
  skip: [passer, je passe, ignorer]
  true: [vrai, activé]
  false: [faux, désactivé]
  polite: [s'il vous plaît, s'il te plaît, svp, stp, merci, merci beaucoup]
  back: [retour, revenir, en arrière, question précédente, précédent]
  human: [humain, conseiller, conseillère, opérateur, vraie personne, quelqu'un, service client]
  contact: [parler, passez-moi]
  also_an_answer: [retour, précédent, conseiller, conseillère, quelqu'un, service client]
  correction: [je voulais dire, je veux dire, changer, changez, modifier, mettez, plutôt]
  second_thought: [en fait, pardon, désolé, désolée, attendez, attends, finalement]
  doubt: [pas, ne, non, jamais, sauf, mais, ou, faux, un instant, un moment]
  filler: [je, moi, me, mon, ma, le, la, les, un, une, c'est, est, ça, à, au, avec, de, en, pour,
    environ, alors, tout, veux, voudrais, peux, puis-je, prends, préfère, convient]
  refusal: [ne veux pas, ne veux plus, pas besoin, plus besoin]
  negation: [ne, n', pas, jamais, aucun, aucune]
  no_negation: [pourquoi pas, pas seulement, ou pas, ne peux pas, n'arrive pas, ne sais pas,
    ne comprends pas, n'oublie pas, pas de problème, pas mal, n'importe]
  until: [au, à]
  people: [personnes, personne, invités, adultes, couverts]
  duration: [minute, heure, jour, nuit, semaine, mois, an]
  name: [nom, prénom]
  introduction: [je m'appelle, mon nom est, au nom de]
  question_start: [est-ce que, est-ce qu, qu'est-ce, combien, comment puis-je, comment faire,
    comment fonctionne, pourquoi, quel est, quelle est, quels sont, quelles sont, où est, où sont,
    où puis-je, quand est-ce, qui est, y a-t-il]
  question_end: []
  hesitation_start: [peut-être, pourquoi pas, et si, disons, que diriez-vous]
  hesitation: [ça vous va, ça te va, ça ira]
  invitation: [demande, remarque, objet, décri, aider]

messages:
  yes: Oui
  no: Non
  confirm: Voulez-vous que je continue ?
  confirm_yes: Oui
  confirm_no: Non
  confirm_cancelled: D'accord, je ne le fais pas.
  did_you_mean: Vouliez-vous dire « {intent} » ?
  cancelled: C'est annulé.
  internal_error: Désolé, un problème est survenu de mon côté. Veuillez réessayer.
  message_too_long: Le message est trop long.
  busy: Il y a trop de messages en ce moment. Veuillez patienter un instant.
  cannot_answer: Désolé, je ne peux pas répondre à cela pour le moment.
  unknown_answer: Désolé, je ne sais pas.
  source: "Source : {citation}"
  page: page {page}
  taught_answers: réponses enregistrées

  invalid_answer: Désolé, cette réponse n'est pas valide.
  cannot_skip: J'ai besoin de cette réponse pour continuer.
  cannot_go_back: Il n'y a pas de question précédente.
  already_done: C'est déjà fait, je ne peux donc plus le modifier.
  corrected: D'accord, j'ai remplacé par {value}.
  no_handoff: Désolé, je ne peux pas vous passer un conseiller ici.
  choose: "Faites votre choix :"
  choose_or_cancel: Veuillez choisir l'une des options ou envoyer {cancel}.
  skip_for_default: "(Envoyez {skip} pour garder : {default})"
  skip_optional: (Envoyez {skip} pour passer cette question.)
  use_the_form: Veuillez remplir le formulaire ou l'annuler.
  field_error: "{field} : {error}"
  required: cette information est obligatoire.
  not_yes_or_no: veuillez répondre par oui ou par non.
  not_a_number: veuillez saisir un nombre.
  not_a_date: il faut une date, par exemple 2030-12-31.
  too_small: la valeur minimale est {min}.
  too_large: la valeur maximale est {max}.
  too_long: le texte ne doit pas dépasser {max} caractères.
  not_a_choice: les choix possibles sont {choices}.
  not_a_file: veuillez envoyer un fichier ou un lien vers un fichier.
  too_many_files: il y a trop de fichiers ({max} au maximum).

  workflow_failed: Désolé, une étape de ce processus a échoué.
  workflow_changed: Le processus a changé entre-temps. Veuillez recommencer.
  workflow_too_deep: "Le processus a été arrêté : il dépasse {limit} niveaux d'imbrication."
  workflow_too_long: "Le processus a été arrêté : il a atteint la limite de {limit} étapes."
  workflow_disconnected: "Le processus a été arrêté : la connexion a été fermée."

  anything_else: Puis-je faire autre chose pour vous ?
  back_to: Revenons à « {name} ».
  go_on_with: Voulez-vous poursuivre « {name} » ?
  which_of: "Que voulez-vous dire : {name} ?"
  switch_to: Voulez-vous passer à « {name} » maintenant ?
  finish_first: Terminons d'abord ceci, puis nous passerons à « {name} ».
  changed: D'accord, c'est modifié.
  stopped: D'accord, j'ai arrêté « {name} ».
  start_again: Désolé, je viens d'être mis à jour et j'ai perdu le fil. Veuillez recommencer.
  rephrase: Désolé, je n'ai pas compris. Pouvez-vous reformuler ?
  cannot_help: Désolé, je ne peux pas vous aider sur ce point.
  handing_over: Je vous mets en relation avec une personne.
  operator_joined: "{name} a rejoint la conversation."
  bot_is_back: Vous discutez de nouveau avec le bot.
  nobody_came: Désolé, personne n'est disponible pour le moment. Vous pouvez réessayer plus tard ou continuer avec moi.
  change_it: D'accord, modifions cela.
  are_you_satisfied: Mon aide vous a-t-elle convenu ?
  thanks_for_feedback: Merci de votre avis.

  web_empty: Comment puis-je vous aider ?
  web_message: Écrivez un message
  web_send: Envoyer
  web_conversation: Discussion
  web_new_conversation: Nouvelle discussion
  web_confirm_new: Commencer une nouvelle discussion ? Vous ne pourrez pas revenir à celle-ci.
  web_cancel: Annuler
  web_open: Ouvrir le chat
  web_close: Fermer le chat
  web_unread: Nouveau message
  web_you: Vous
  web_writing: En train d'écrire…
  web_earlier: Afficher les messages précédents
  web_sources: Sources
  web_page: page
  web_data: Données
  web_truncated: Cette réponse a été coupée à sa longueur maximale.
  web_rate_up: Utile
  web_rate_down: Pas utile
  web_picture: Image
  web_add_picture: Ajouter une image
  web_remove_picture: Retirer l'image
  web_show_picture: Afficher l'image de
  web_bad_picture: Ce fichier n'est pas une image qui peut être envoyée.
  web_add_file: Ajouter un fichier
  web_remove_file: Retirer {name}
  web_file_link: ou collez un lien
  web_uploading: Envoi en cours…
  web_bad_file: Ce type de fichier ne peut pas être lu. Les types acceptés sont {kinds}.
  web_file_too_large: Un fichier ne peut pas dépasser {max} Mo.
  web_file_limit: Impossible d'ajouter d'autres fichiers.
  web_waiting: En attente d'un conseiller…
  web_operator: Service client
  web_chatting_with: En discussion avec {name}
  web_sign_in: Veuillez vous connecter pour discuter.
  web_unreachable: Le serveur est injoignable.
  web_retry: Réessayer
