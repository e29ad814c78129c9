words:
  negation: [no, mai, tampoc]
  no_negation: [per què no, no només, o no, no puc, no sé, no recordo, no entenc, no oblidis]
