# English. Another language's file has the same keys; docs/languages.md says what each is for.
words:
  yes: [yes, y, yeah, yep, ok, okay, sure, affirm, confirm, do it, go ahead, yup, yea, of course,
    absolutely, definitely, certainly, exactly, correct, confirmed, i confirm, i agree, agreed,
    alright, all right, that's right, that is right, that's correct, that is correct, that's it,
    that's fine, that is fine, it is, i do, all correct, all good, sounds good, sounds right,
    looks good, looks right, perfect, great, go for it, let's do it, please do, proceed, send it,
    accept, i accept, agree, sure thing, deal, it's a deal]
  after_yes: [it, that, that's, this, is, it's, the, to, and, all, everything, there, now, right,
    right now, good, fine, i, i'm, am, you, can, go, send, ship, book, place, submit, so, very much]
  no: [no, n, nope, deny, don't, nah, no way, not now, not yet, not really, better not, i don't,
    do not, don't do it, that's wrong, that's not right, decline, reject, of course not,
    i don't think so]
  cancel: [cancel, stop, never mind, forget it, cancel it, cancel that, cancel this, nevermind,
    abort, quit, exit, forget about it, forget that, call it off, i changed my mind,
    i've changed my mind, i don't want it, i don't want this, i don't want to do this,
    i don't want to continue]
  skip: [skip, skip it, skip this, pass, next question, rather not say, i'd rather not say,
    prefer not to say, leave it blank, leave it empty, leave it out]
  true: [true, on, 1]
  false: [false, off, 0]
  polite: [please, thanks, thank you, pls, thx, thanks a lot, thank you very much]
  back: [go back, back, step back, previous, previous question, previous step, last question, undo]
  human: [human, human being, human agent, live agent, live person, real person, actual person,
    customer service, customer support, representative, agent, operator, person, someone, somebody,
    staff, manager, support]
  contact: [talk, speak, chat, connect, transfer, put me through, get me, give me]
  also_an_answer: [back, previous, pass, exit, person, someone, somebody, staff, manager, support,
    customer service, customer support, i changed my mind, i've changed my mind, i don't want it,
    i don't want this]
  correction: [make it, make that, change, change it, change that, i meant, i mean, should be,
    correction, update, instead, wrong]
  second_thought: [actually, sorry, oops, wait, hang on, hold on, on second thought]
  doubt: [not, no, never, don't, doesn't, didn't, isn't, wasn't, can't, cannot, won't, except, but,
    or, than, wrong, bad, busy, impossible, one moment, one sec, one second, one minute, one question, one more, no one]
  filler: [how about, what about, i, i'd, i'll, i'm, we, you, me, us, my, it, it's, its, this, that,
    that's, the, a, an, one, is, was, be, to, on, at, for, with, of, about, around, and, then, so,
    oh, um, well, hmm, just, now, right now, really, all, everything, whole thing, anymore,
    any more, can, could, would, will, want, wanna, need, like, let, let's, get, give, take, have,
    use, do, go with, real, live, think, guess, maybe, say, fine, good, works, prefer, choose, pick,
    go for, number, option, cost, costs, paid, roughly, approximately, only, there, are, in,
    from, starting, beginning]
  refusal: [don't want, do not want, don't need, do not need, no longer, no need, call off]
  negation: [not, never, don't, doesn't, didn't, isn't, aren't, wasn't, weren't, won't, wouldn't,
    shouldn't, haven't, hasn't, ain't, do not, does not, did not, no longer, no need, no more]
  no_negation: [why not, why don't, not only, if not, or not, can not, can't, couldn't, could not,
    not able, don't know, do not know, not sure, don't remember, do not remember, don't understand,
    do not understand, don't mind, don't forget, do not forget, never mind, not bad, don't you]
  until: [to, until, till, through]
  people: [people, person, persons, guest, guests, adults, of us, party, passengers, seats, kids,
    children]
  duration: [minute, hour, day, night, week, fortnight, month, year]
  name: [name, surname, first name, last name, full name, customer name, guest name]
  introduction: [my name is, my name's, the name is, the name's, name is, name's, under the name of,
    under the name, in the name of, under, call me, name to]
  question_start: [how much, how many, how long, how often,
    how's, how is, how are, how do, how does, how can,
    what's, what is, what are, what do, what does, what can,
    when's, when is, when are, when do, when does, when can,
    where's, where is, where are, where do, where does, where can,
    why's, why is, why are, why do, why does, why can,
    who's, who is, who are, who do, who does, who can]
  question_end: []
  hesitation_start: [how about, what about, maybe, perhaps,
    can i do, can i say, can we do, can we say, could i do, could i say, could we do, could we say,
    shall i do, shall i say, shall we do, shall we say]
  hesitation: []
  # Parts of words. The last four are for a bot that names its slots in a language it does not set.
  invitation: [question, query, inquiry, enquiry, message, comment, feedback, problem, issue,
    descri, detail, subject, help, " ask", frage, pregunta, pergunta, domanda]

messages:
  yes: Yes
  no: No
  confirm: Shall I go ahead with this?
  confirm_yes: Yes
  confirm_no: No
  confirm_cancelled: OK, I won't do that.
  did_you_mean: Did you mean '{intent}'?
  cancelled: Cancelled.
  internal_error: Sorry, something went wrong on my side. Please try again.
  message_too_long: The message is too long.
  busy: There are too many messages right now. Please wait a moment.
  cannot_answer: Sorry, I can't answer that right now.
  unknown_answer: I don't know.
  source: "Source: {citation}"
  page: page {page}
  taught_answers: taught answers

  invalid_answer: Sorry, I can't use that answer.
  cannot_skip: I need this answer to go on.
  cannot_go_back: There is no earlier question to go back to.
  already_done: That has already been carried out, so I can't change it.
  corrected: OK, I have changed that to {value}.
  no_handoff: Sorry, I can't put you through to a person here.
  choose: "Please choose:"
  choose_or_cancel: Please choose one of the options, or send {cancel}.
  skip_for_default: "(Send {skip} for: {default})"
  skip_optional: (Send {skip} to leave it out.)
  use_the_form: Please fill in the form, or cancel it.
  field_error: "{field}: {error}"
  required: this is required.
  not_yes_or_no: this should be yes or no.
  not_a_number: this should be a number.
  not_a_date: this should be a date, such as 2030-12-31.
  too_small: this should be at least {min}.
  too_large: this should be at most {max}.
  too_long: this should have at most {max} characters.
  not_a_choice: this should be one of {choices}.
  not_a_file: this should be a file, or a link to one.
  too_many_files: this should be at most {max} files.

  workflow_failed: Sorry, a step of this workflow failed.
  workflow_changed: The workflow has changed since it asked. Please start again.
  workflow_too_deep: "The workflow was stopped: it is nested more than {limit} levels deep."
  workflow_too_long: "The workflow was stopped: it used up its budget of {limit} steps."
  workflow_disconnected: "The workflow was stopped: the client has left."

  anything_else: Is there anything else I can do for you?
  back_to: Let's get back to "{name}".
  go_on_with: Shall we go on with "{name}"?
  which_of: "Which do you mean: {name}?"
  switch_to: Shall we switch to "{name}" now?
  finish_first: Let's finish this first, and then do "{name}".
  changed: OK, I have changed that.
  stopped: OK, I have stopped "{name}".
  start_again: Sorry, I have just been updated and have lost our place. Please start again.
  rephrase: Sorry, I didn't understand that. Could you put it another way?
  cannot_help: Sorry, I can't help with that.
  handing_over: I am passing you on to a person.
  operator_joined: "{name} has joined the chat."
  bot_is_back: You are chatting with the bot again.
  nobody_came: Sorry, nobody is free right now. You can try again later, or go on with me.
  change_it: OK, let's change that.
  are_you_satisfied: Are you satisfied with my help?
  thanks_for_feedback: Thank you for telling me.

  web_empty: How can I help?
  web_message: Write a message
  web_send: Send
  web_conversation: Conversation
  web_new_conversation: New conversation
  web_confirm_new: Start a new conversation? You cannot return to this one.
  web_cancel: Cancel
  web_open: Open the chat
  web_close: Close the chat
  web_unread: New message
  web_you: You
  web_writing: Writing…
  web_earlier: Show earlier messages
  web_sources: Sources
  web_page: page
  web_data: Data
  web_truncated: This answer was cut off at its length limit.
  web_rate_up: Helpful
  web_rate_down: Not helpful
  web_picture: Picture
  web_add_picture: Add a picture
  web_remove_picture: Remove the picture
  web_show_picture: Show the picture from
  web_bad_picture: This file is not a picture that can be sent.
  web_add_file: Add a file
  web_remove_file: Remove {name}
  web_file_link: or paste a link
  web_uploading: Uploading…
  web_bad_file: This kind of file cannot be read. Please send one of {kinds}.
  web_file_too_large: A file can have at most {max} MB.
  web_file_limit: No more files can be added.
  web_waiting: Waiting for a person…
  web_operator: Support
  web_chatting_with: Chatting with {name}
  web_sign_in: Please sign in to chat.
  web_unreachable: The server cannot be reached.
  web_retry: Try again
