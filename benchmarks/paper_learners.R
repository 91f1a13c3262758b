# R's side of paper_learners.py.
#
# Usage: Rscript paper_learners.R FOLDER
#
# FOLDER/tasks.csv lists a learner, an action and a data set a row. A data set is NAME_train.csv, whose
# first column is the target, and NAME_new.csv; text columns are categorical. The answer to row I
# goes to answer_I.csv: predictions for "agree", and seconds for "tune" and "predict".

suppressPackageStartupMessages({
  library(C50)
  library(Cubist)
})
folder <- commandArgs(trailingOnly = TRUE)[1]

read_set <- function(name) {
  train <- read.csv(file.path(folder, paste0(name, "_train.csv")))
  new <- read.csv(file.path(folder, paste0(name, "_new.csv")))
  for (column in names(new)[vapply(new, is.character, TRUE)]) {
    labels <- sort(unique(c(train[[column]], new[[column]])))
    train[[column]] <- factor(train[[column]], labels)
    new[[column]] <- factor(new[[column]], labels)
  }
  list(x = train[-1], y = train[[1]], new = new)
}

seconds <- function(work) system.time(work)[["elapsed"]]

presence <- function(model, new, trials) {
  predict(model, new, type = "prob", trials = min(trials, model$trials[["Actual"]]))[, "1"]
}

# A stand-in for the brnn package, not the package: its algorithm in plain matrix code.
stand_in_brnn <- function(set, neurons) {
  x <- model.matrix(~ ., set$x)[, -1]
  varies <- apply(x, 2, sd) > 0
  low <- apply(x[, varies], 2, min)
  half <- (apply(x[, varies], 2, max) - low) / 2
  inputs <- function(rows) cbind(1, scale(model.matrix(~ ., rows)[, -1][, varies], low + half, half))
  x <- inputs(set$x)
  y <- 2 * (set$y - min(set$y)) / diff(range(set$y)) - 1
  n <- nrow(x)
  output <- function(theta, x) drop(tanh(x %*% theta[-1, , drop = FALSE]) %*% theta[1, ])

  theta <- matrix(runif(neurons * (ncol(x) + 1), -0.5, 0.5), ncol = neurons)
  reach <- 0.7 * neurons^(1 / n)
  slopes <- theta[-(1:2), , drop = FALSE]
  theta[-(1:2), ] <- reach * sweep(slopes, 2, sqrt(colSums(slopes^2)), "/")
  theta[2, ] <- reach * seq(-1, 1, length.out = neurons) * sign(theta[3, ])
  count <- length(theta)
  error <- y - output(theta, x)
  alpha <- count / (2 * sum(theta^2))
  beta <- if (n > count) (n - count) / (2 * sum(error^2)) else 1
  mu <- 0.005
  history <- 0
  for (epoch in 1:1000) {
    settled <- epoch >= 4 && all(abs(diff(tail(history, 4))) < 0.001)
    active <- tanh(x %*% theta[-1, , drop = FALSE])
    jacobian <- do.call(cbind, lapply(seq_len(neurons), function(k) {
      cbind(-active[, k], -theta[1, k] * (1 - active[, k]^2) * x)
    }))
    curvature <- 2 * beta * crossprod(jacobian)
    gradient <- 2 * beta * drop(crossprod(jacobian, error)) + 2 * alpha * c(theta)
    before <- beta * sum(error^2) + alpha * sum(theta^2)
    while (mu <= 1e10) {
      upper <- chol(curvature + diag(2 * alpha + mu, count))
      trial <- theta - backsolve(upper, backsolve(upper, gradient, transpose = TRUE))
      error <- y - output(trial, x)
      after <- beta * sum(error^2) + alpha * sum(trial^2)
      if (after < before) break
      mu <- mu * 10
    }
    theta <- trial
    if (settled || mu > 1e10 || sum(error^2) < 0.01) break
    mu <- max(mu / 10, 1e-20)
    gamma <- count - 2 * alpha * sum(diag(chol2inv(chol(curvature + diag(2 * alpha, count)))))
    alpha <- gamma / (2 * sum(theta^2))
    beta <- (n - gamma) / (2 * sum(error^2))
    history <- c(history, after)
  }
  (output(theta, inputs(set$new)) + 1) * diff(range(set$y)) / 2 + min(set$y)
}

# "tune" shares work as caret does: one C5.0 fit for all trials, and one Cubist fit a committee count.
actions <- list(
  c50_agree = function(set) {
    model <- C5.0(set$x, factor(set$y), trials = 20)
    longer <- C5.0(set$x, factor(set$y), trials = 90)
    cbind(presence(model, set$new, 20), presence(longer, set$new, 90))
  },
  c50_tune = function(set) seconds({
    model <- C5.0(set$x, factor(set$y), trials = 100)
    for (trials in c(5, seq(10, 100, 10))) presence(model, set$new, trials)
  }),
  c50_predict = function(set) {
    model <- C5.0(set$x, factor(set$y), trials = 90)
    seconds(presence(model, set$new, 90))
  },
  cubist_agree = function(set) {
    model <- cubist(set$x, set$y, committees = 20)
    cbind(predict(model, set$new), predict(model, set$new, neighbors = 9))
  },
  cubist_tune = function(set) seconds(
    for (committees in c(1, 10, 20)) {
      model <- cubist(set$x, set$y, committees = committees)
      for (neighbors in c(0, 5, 9)) predict(model, set$new, neighbors = neighbors)
    }
  ),
  cubist_predict = function(set) {
    model <- cubist(set$x, set$y, committees = 20)
    cbind(seconds(predict(model, set$new)), seconds(predict(model, set$new, neighbors = 9)))
  },
  brnn_agree = function(set) stand_in_brnn(set, 2),
  brnn_tune = function(set) seconds(for (neurons in 1:10) stand_in_brnn(set, neurons))
)

tasks <- read.csv(file.path(folder, "tasks.csv"))
for (row in seq_len(nrow(tasks))) {
  set.seed(1)
  set <- read_set(tasks$set[row])
  answer <- actions[[paste(tasks$learner[row], tasks$action[row], sep = "_")]](set)
  write.csv(answer, file.path(folder, paste0("answer_", row, ".csv")), row.names = FALSE)
}
