# Portuguese
words:
  yes: [sim, claro, certo, isso, isso mesmo, pode, pode ser, está bem, com certeza, de acordo,
    confirmo, confirmar, está certo, está correto, correto, é isso, exato, perfeito, aceito,
    aceitar]
  after_yes: [é, está, tudo, assim, e, bem, mesmo, agora]
  no: [não, melhor não, de jeito nenhum, de modo algum, recusar]
  cancel: [cancelar, cancela, cancele, parar, esquece, deixa pra lá, não importa, desisto, sair]
  skip: [pular, saltar, ignorar]
  true: [verdadeiro, ligado]
  false: [falso, desligado]
  polite: [por favor, obrigado, obrigada]
  back: [voltar, volta, volte, pergunta anterior, desfazer]
  human: [humano, atendente, operador, pessoa, pessoa real, alguém, atendimento humano]
  contact: [falar]
  also_an_answer: [volta, não importa, pessoa, alguém]
  correction: [quis dizer, quer dizer, muda, mude, mudar, alterar, troca]
  second_thought: [na verdade, desculpa, desculpe, espera, aliás, melhor]
  doubt: [não, nunca, nem, exceto, mas, ou, errado, um momento]
  filler: [eu, me, meu, minha, o, a, os, as, um, uma, uns, é, são, na, com, de, para, pra, então,
    agora, tudo, isso, quero, queria, posso, preciso, prefiro, pode ser]
  refusal: [não quero, não preciso, já não]
  negation: [não, nunca, jamais, nem]
  no_negation: [por que não, não só, ou não, não posso, não consigo, não sei, não lembro,
    não entendo, não esqueça, não tem problema]
  until: [até, a]
  people: [pessoas, pessoa, convidados, adultos]
  duration: [minuto, hora, dia, noite, semana, mês, meses, ano]
  name: [nome, sobrenome, apelido]
  introduction: [me chamo, meu nome é, em nome de]
  question_start: [quanto custa, quanto tempo, quantos, quantas, qual é, qual o, qual a, quais são,
    o que é, como posso, como faço, como funciona, quando posso, onde fica, onde está, onde posso,
    por que, quem é]
  question_end: []
  hesitation_start: [talvez, que tal, pode ser, quem sabe, e se]
  hesitation: ["pode ser?"]
  invitation: [pergunta, dúvida, questão, mensagem, comentário, assunto, detalhe, descrev, ajuda]

messages:
  yes: Sim
  no: Não
  confirm: Posso continuar?
  confirm_yes: Sim
  confirm_no: Não
  confirm_cancelled: Certo, não vou fazer isso.
  did_you_mean: Você quis dizer “{intent}”?
  cancelled: Cancelado.
  internal_error: Desculpe, ocorreu um erro. Tente novamente, por favor.
  message_too_long: A mensagem é longa demais.
  busy: Há mensagens demais neste momento. Aguarde um instante, por favor.
  cannot_answer: Desculpe, não consigo responder a isso agora.
  unknown_answer: Desculpe, não sei responder.
  source: "Fonte: {citation}"
  page: página {page}
  taught_answers: respostas registradas

  invalid_answer: Desculpe, essa resposta não é válida.
  cannot_skip: Preciso desta resposta para continuar.
  cannot_go_back: Não há uma pergunta anterior.
  already_done: Isso já foi realizado, por isso não posso alterar.
  corrected: Certo, alterei para {value}.
  no_handoff: Desculpe, aqui não consigo transferir para um atendente.
  choose: "Escolha uma opção:"
  choose_or_cancel: Escolha uma das opções ou envie {cancel}.
  skip_for_default: "(Envie {skip} para usar: {default})"
  skip_optional: (Envie {skip} para deixar em branco.)
  use_the_form: Preencha o formulário ou cancele-o, por favor.
  field_error: "{field}: {error}"
  required: este campo é obrigatório.
  not_yes_or_no: responda sim ou não.
  not_a_number: deve ser um número.
  not_a_date: deve ser uma data, como 2030-12-31.
  too_small: o valor mínimo é {min}.
  too_large: o valor máximo é {max}.
  too_long: deve ter no máximo {max} caracteres.
  not_a_choice: as opções são {choices}.
  not_a_file: envie um arquivo ou um link para um arquivo.
  too_many_files: há arquivos demais (o máximo é {max}).

  workflow_failed: Desculpe, uma etapa deste processo falhou.
  workflow_changed: O processo mudou desde a última pergunta. Comece de novo, por favor.
  workflow_too_deep: "O processo foi interrompido: tem mais de {limit} níveis aninhados."
  workflow_too_long: "O processo foi interrompido: atingiu o limite de {limit} etapas."
  workflow_disconnected: "O processo foi interrompido: a conexão foi encerrada."

  anything_else: Posso ajudar em mais alguma coisa?
  back_to: Vamos voltar a “{name}”.
  go_on_with: Continuamos com “{name}”?
  which_of: "A qual se refere: {name}?"
  switch_to: Passamos agora para “{name}”?
  finish_first: Vamos terminar isto primeiro e depois tratar de “{name}”.
  changed: Certo, fiz a alteração.
  stopped: Certo, cancelei “{name}”.
  start_again: Desculpe, acabei de ser atualizado e perdi o fio da conversa. Comece de novo, por favor.
  rephrase: Desculpe, não entendi. Pode dizer de outra forma?
  cannot_help: Desculpe, não posso ajudar com isso.
  handing_over: Vou transferir a conversa para uma pessoa.
  operator_joined: "{name} entrou na conversa."
  bot_is_back: Você está falando com o bot novamente.
  nobody_came: Desculpe, não há ninguém disponível agora. Você pode tentar mais tarde ou continuar comigo.
  change_it: Certo, vamos alterar isso.
  are_you_satisfied: A minha ajuda foi útil?
  thanks_for_feedback: Obrigado pela sua opinião.

  web_empty: Como posso ajudar?
  web_message: Escreva uma mensagem
  web_send: Enviar
  web_conversation: Conversa
  web_new_conversation: Nova conversa
  web_confirm_new: Iniciar uma nova conversa? Não será possível voltar a esta.
  web_cancel: Cancelar
  web_open: Abrir o chat
  web_close: Fechar o chat
  web_unread: Nova mensagem
  web_you: Você
  web_writing: Digitando…
  web_earlier: Mostrar mensagens anteriores
  web_sources: Fontes
  web_page: página
  web_data: Dados
  web_truncated: Esta resposta foi cortada no limite de tamanho.
  web_rate_up: Útil
  web_rate_down: Não foi útil
  web_picture: Imagem
  web_add_picture: Adicionar uma imagem
  web_remove_picture: Remover a imagem
  web_show_picture: Mostrar a imagem de
  web_bad_picture: Este arquivo não é uma imagem que possa ser enviada.
  web_add_file: Adicionar um arquivo
  web_remove_file: Remover {name}
  web_file_link: ou cole um link
  web_uploading: Enviando…
  web_bad_file: Este tipo de arquivo não pode ser lido. São aceitos {kinds}.
  web_file_too_large: Um arquivo pode ter no máximo {max} MB.
  web_file_limit: Não é possível adicionar mais arquivos.
  web_waiting: Aguardando um atendente…
  web_operator: Atendimento
  web_chatting_with: Conversando com {name}
  web_sign_in: Entre na sua conta para conversar.
  web_unreachable: Não foi possível conectar ao servidor.
  web_retry: Tentar novamente
