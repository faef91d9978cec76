"""The other libraries. Each reads the same model file as Weft, and starts from the same weights."""
