# The R peers: Rscript peers.R JOB PACKAGE FOLDER PATIENCE. FOLDER holds a file of doubles for each column.
# Prints the least seconds taken, then the log-likelihoods reached.
# Each job prepares its input, and returns what to time and how to read the log-likelihoods from the result.

arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(arguments[2], character.only = TRUE))
column <- function(name) {
  path <- file.path(arguments[3], name)
  if (file.exists(path)) readBin(path, "double", file.size(path) / 8)
}
x <- column("observations")

# survreg.fit works on log times, so its log-likelihood lacks their Jacobian.
survreg_height <- function(times, failed, design, control) {
  logs <- log(times)
  fit <- survreg.fit(design, cbind(logs, failed), NULL, numeric(length(logs)), NULL, control, "extreme")
  fit$loglik[2] - sum(logs * failed)
}

weibull <- function() {
  running <- column("right_censored")
  failed <- if (is.null(running)) rep(1, length(x)) else 1 - running
  design <- matrix(c(rep(1, length(x)), column("covariates")), length(x))
  list(run = function() survreg_height(x, failed, design, survreg.control()), heights = identity)
}

each_weibull <- function(samples) {
  ones <- rep(1, length(samples[[1]]))
  vapply(samples, survreg_height, 0, ones, matrix(ones), survreg.control())
}

weibull_groups <- function() {
  samples <- split(x, column("groups"))
  list(run = function() each_weibull(samples), heights = identity)
}

weibull_bootstrap <- function() {
  resamples <- function() replicate(1000, sample(x, replace = TRUE), simplify = FALSE)
  list(run = function() each_weibull(c(list(x), resamples())), heights = function(all) all[1])
}

negative_binomial <- function() {
  list(
    run = function() theta.ml(x, mean(x), limit = 100),
    heights = function(size) sum(dnbinom(x, size, mu = mean(x), log = TRUE))
  )
}

mixture <- function() {
  # The default tolerance stops far short of the maximum.
  control <- emControl(tol = 1e-3 / length(x))
  list(run = function() meV(x, unmap(x > median(x)), control = control), heights = function(fit) fit$loglik)
}

weibull_profile <- function() {
  cost <- function(shape, scale) -sum(dweibull(x, shape, scale, log = TRUE))
  fit <- suppressWarnings(mle2(cost, list(shape = 1, scale = mean(x))))
  list(run = function() suppressWarnings(confint(fit, quietly = TRUE)), heights = function(ends) logLik(fit))
}

# The rule for repeats is that of timing.py.
job <- get(arguments[1])()
patience <- as.numeric(arguments[4])
times <- c()
while (!length(times) || sum(times) < patience * (if (length(times) >= 3) 1 else 10)) {
  started <- Sys.time()
  result <- job$run()
  times <- c(times, as.numeric(Sys.time()) - as.numeric(started))
}
cat(sprintf("%.17g", c(min(times), job$heights(result))))
