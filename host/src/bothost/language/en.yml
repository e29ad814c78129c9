# English. Another language's file has the same keys; docs/languages.md says what each is for.
words:
  yes: [yes, y, yeah, yep, ok, okay, sure, affirm, confirm, do it, go ahead]
  no: [no, n, nope, deny, don't]
  cancel: [cancel, stop, never mind, forget it]
  skip: [skip, skip it, skip this]
  true: [true, on, 1]
  false: [false, off, 0]
  polite: [please, thanks, thank you]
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
  choose: "Please choose:"
  choose_or_cancel: Please choose one of the options, or send {cancel}.
  skip_for_default: "(Send {skip} for: {default})"
  skip_optional: (Send {skip} to leave it out.)
  field_error: "{field}: {error}"
  required: this is required.
  not_yes_or_no: this should be yes or no.
  not_a_number: this should be a number.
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
