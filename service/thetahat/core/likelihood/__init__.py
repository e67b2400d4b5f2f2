"""Model + data -> the log-likelihood and its derivatives. Weights, censoring and truncation enter here, once."""
