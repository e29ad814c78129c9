words:
  negation: [ikke, aldrig, ingen, intet]
  no_negation: [kan ikke, ved ikke, forstår ikke, ikke kun, glem ikke, hvorfor ikke, intet problem]
