# Spanish
words:
  yes: [sí, claro, claro que sí, vale, dale, de acuerdo, correcto, por supuesto, adelante, confirmo,
    confirmar, hazlo, así es, eso es, es correcto, está bien, exacto, perfecto, acepto, aceptar]
  after_yes: [eso, es, está, todo, así, y, bien, ahora]
  no: [no, mejor no, para nada, de ninguna manera, rechazar]
  cancel: [cancelar, cancela, cancélalo, olvídalo, déjalo, no importa, ya no quiero, salir]
  skip: [omitir, saltar]
  true: [verdadero, activado]
  false: [falso, desactivado]
  polite: [por favor, gracias, muchas gracias]
  back: [atrás, volver, vuelve, regresar, pregunta anterior, deshacer]
  human: [humano, agente, operador, asesor, persona, persona real, alguien, atención al cliente]
  contact: [hablar, pásame, páseme]
  also_an_answer: [atrás, no importa, ya no quiero, persona, alguien, asesor, atención al cliente]
  correction: [quise decir, quería decir, cambia, cambiar, cámbialo, que sea, que sean]
  second_thought: [en realidad, perdón, perdona, espera, mejor]
  doubt: [no, nunca, ni, excepto, pero, o, incorrecto, un momento]
  filler: [yo, me, mi, lo, el, la, los, las, un, una, unos, es, son, a, al, con, de, para, pues,
    ahora, todo, esto, quiero, quisiera, puedo, necesito, prefiero, va bien]
  refusal: [no quiero, no necesito, ya no]
  negation: [no, nunca, jamás, tampoco]
  no_negation: [por qué no, no solo, o no, no puedo, "no sé?", no sé si, no sé qué, no sé cómo,
    no sé cuál, no sé cuándo, no sé dónde, no recuerdo, no entiendo, no olvides, no hay problema]
  until: [hasta, al, a]
  people: [personas, persona, invitados, adultos, comensales]
  duration: [minuto, hora, día, noche, semana, mes, meses, año]
  name: [nombre, apellido]
  introduction: [me llamo, mi nombre es, a nombre de]
  question_start: [cuánto cuesta, cuánto vale, cuánto tarda, cuánto tiempo, cuántos, cuántas, cuál es,
    cuáles son, qué es, cómo puedo, cómo funciona, cuándo puedo, dónde está, dónde puedo, por qué, quién es]
  question_end: []
  hesitation_start: [quizá, quizás, tal vez, a lo mejor, qué tal, puede ser, y si]
  hesitation: ["le parece?", "te parece?"]
  invitation: [pregunta, consulta, duda, mensaje, comentario, asunto, detalle, ayuda, incidencia]

messages:
  yes: Sí
  no: No
  confirm: ¿Desea que continúe?
  confirm_yes: Sí
  confirm_no: No
  confirm_cancelled: De acuerdo, no lo haré.
  did_you_mean: ¿Quiso decir «{intent}»?
  cancelled: Cancelado.
  internal_error: Lo siento, algo ha salido mal. Inténtelo de nuevo, por favor.
  message_too_long: El mensaje es demasiado largo.
  busy: Ahora mismo hay demasiados mensajes. Espere un momento, por favor.
  cannot_answer: Lo siento, ahora mismo no puedo responder a eso.
  unknown_answer: Lo siento, no lo sé.
  source: "Fuente: {citation}"
  page: página {page}
  taught_answers: respuestas guardadas

  invalid_answer: Lo siento, esa respuesta no es válida.
  cannot_skip: Necesito esta respuesta para continuar.
  cannot_go_back: No hay una pregunta anterior.
  already_done: Eso ya se ha realizado, así que no puedo cambiarlo.
  corrected: De acuerdo, lo he cambiado a {value}.
  no_handoff: Lo siento, aquí no puedo pasarle con una persona.
  choose: "Elija una opción:"
  choose_or_cancel: Elija una de las opciones o envíe {cancel}.
  skip_for_default: "(Envíe {skip} para usar: {default})"
  skip_optional: (Envíe {skip} para omitir este dato.)
  use_the_form: Rellene el formulario o cancélelo, por favor.
  field_error: "{field}: {error}"
  required: este dato es obligatorio.
  not_yes_or_no: responda sí o no.
  not_a_number: debe ser un número.
  not_a_date: debe ser una fecha, como 2030-12-31.
  too_small: el valor mínimo es {min}.
  too_large: el valor máximo es {max}.
  too_long: debe tener {max} caracteres como máximo.
  not_a_choice: las opciones son {choices}.
  not_a_file: envíe un archivo o un enlace a un archivo.
  too_many_files: hay demasiados archivos (el máximo es {max}).

  workflow_failed: Lo siento, ha fallado un paso de este proceso.
  workflow_changed: El proceso ha cambiado desde la última pregunta. Vuelva a empezar, por favor.
  workflow_too_deep: "El proceso se ha detenido: tiene más de {limit} niveles anidados."
  workflow_too_long: "El proceso se ha detenido: ha alcanzado el límite de {limit} pasos."
  workflow_disconnected: "El proceso se ha detenido: se ha cerrado la conexión."

  anything_else: ¿Puedo ayudarle en algo más?
  back_to: Volvamos a «{name}».
  go_on_with: ¿Seguimos con «{name}»?
  which_of: "¿A cuál se refiere: {name}?"
  switch_to: ¿Pasamos ahora a «{name}»?
  finish_first: Terminemos esto primero y luego seguimos con «{name}».
  changed: De acuerdo, lo he cambiado.
  stopped: De acuerdo, he cancelado «{name}».
  start_again: Lo siento, acaban de actualizarme y he perdido el hilo. Empiece de nuevo, por favor.
  rephrase: Lo siento, no lo he entendido. ¿Puede decirlo de otra forma?
  cannot_help: Lo siento, no puedo ayudar con eso.
  handing_over: Le paso con una persona.
  operator_joined: "{name} se ha unido al chat."
  bot_is_back: Vuelve a hablar con el bot.
  nobody_came: Lo siento, ahora no hay nadie disponible. Puede intentarlo más tarde o seguir conmigo.
  change_it: De acuerdo, vamos a cambiarlo.
  are_you_satisfied: ¿Le ha servido mi ayuda?
  thanks_for_feedback: Gracias por su opinión.

  web_empty: ¿En qué puedo ayudar?
  web_message: Escriba un mensaje
  web_send: Enviar
  web_conversation: Conversación
  web_new_conversation: Nueva conversación
  web_confirm_new: ¿Empezar una nueva conversación? No podrá volver a esta.
  web_cancel: Cancelar
  web_open: Abrir el chat
  web_close: Cerrar el chat
  web_unread: Mensaje nuevo
  web_you: Usted
  web_writing: Escribiendo…
  web_earlier: Mostrar mensajes anteriores
  web_sources: Fuentes
  web_page: página
  web_data: Datos
  web_truncated: Esta respuesta se cortó al llegar a su límite de longitud.
  web_rate_up: Útil
  web_rate_down: No es útil
  web_picture: Imagen
  web_add_picture: Añadir una imagen
  web_remove_picture: Quitar la imagen
  web_show_picture: Mostrar la imagen de
  web_bad_picture: Este archivo no es una imagen que se pueda enviar.
  web_add_file: Añadir un archivo
  web_remove_file: Quitar {name}
  web_file_link: o pegue un enlace
  web_uploading: Subiendo…
  web_bad_file: No se puede leer este tipo de archivo. Se admiten {kinds}.
  web_file_too_large: Un archivo puede tener como máximo {max} MB.
  web_file_limit: No se pueden añadir más archivos.
  web_waiting: Esperando a una persona…
  web_operator: Atención al cliente
  web_chatting_with: Hablando con {name}
  web_sign_in: Inicie sesión para chatear.
  web_unreachable: No se puede conectar con el servidor.
  web_retry: Reintentar
