"""The stateless core: data and a model in, a verified maximum out."""
