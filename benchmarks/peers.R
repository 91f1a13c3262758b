# Times one job for peers.py, and prints the seconds.
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]
key <- arguments[2]
table <- read.csv(file.path(arguments[3], "samples.csv"))
grid <- read.csv(file.path(arguments[3], "grid.csv"))
classify <- arguments[4] == "True"
tested <- as.integer(strsplit(arguments[5], ",")[[1]])
cores <- as.integer(arguments[6])
x <- table[startsWith(names(table), "x")]
y <- if (classify) factor(table$y) else table$y
package <- c(lda = "MASS", lr = "stats", knn = "class", ann = "nnet", svm = "kernlab", rf = "ranger", c50 = "C50", cubist = "Cubist")
suppressMessages(library(package[[key]], character.only = TRUE))

fit <- function(rows, s, threads = 1) {
  own <- x[rows, ]
  switch(key,
    lda = lda(own, y[rows]),
    lr = glm.fit(cbind(1, as.matrix(own)), y[rows], family = binomial()),
    knn = rows,
    ann = nnet(own, as.integer(y[rows]) - 1, size = s$size, decay = s$decay, entropy = TRUE, trace = FALSE),
    svm = ksvm(as.matrix(own), y[rows], C = s$cost, kpar = list(sigma = s$gamma), fit = FALSE),
    rf = ranger(x = own, y = y[rows], mtry = s$mtry, num.trees = s$trees, num.threads = threads, oob.error = FALSE),
    c50 = C5.0(own, y[rows], trials = s$trials),
    cubist = cubist(own, y[rows], committees = s$committees)
  )
}

apply_model <- function(model, new, s) {
  switch(key,
    lda = predict(model, new)$posterior[, 2],
    lr = cbind(1, as.matrix(new)) %*% model$coefficients,
    knn = attr(knn(x[model, ], new, y[model], s$k, prob = TRUE), "prob"),
    ann = predict(model, new),
    svm = predict(model, as.matrix(new), type = if (classify) "decision" else "response"),
    rf = as.numeric(predict(model, new, num.threads = 1)$predictions),
    c50 = predict(model, new, type = "prob", trials = min(s$trials, model$trials[["Actual"]]))[, 2],
    cubist = predict(model, new, neighbors = s$neighbors)
  )
}

# As in caret, one C5.0 fit serves all trial counts, and one Cubist fit all neighbour counts.
families <- split(grid, switch(key, c50 = 1, cubist = grid$committees, seq_len(nrow(grid))))

score <- function(train, test, family) {
  model <- fit(train, family[nrow(family), , drop = FALSE])
  for (row in seq_len(nrow(family))) apply_model(model, x[test, ], family[row, , drop = FALSE])
}

# Each core takes every other task, which keeps their loads level.
share <- function(count, task) {
  results <- parallel::mclapply(seq_len(count), task, mc.cores = cores)
  stopifnot(!vapply(results, inherits, TRUE, "try-error"))
}

search <- function(pairs) {
  tasks <- expand.grid(pair = seq_len(nrow(pairs)), family = seq_along(families))
  share(nrow(tasks), function(task) {
    pair <- pairs[tasks$pair[task], ]
    score(!table$fold %in% unlist(pair), table$fold == pair$inner, families[[tasks$family[task]]])
  })
}

everything <- rep(TRUE, nrow(x))
if (job == "map") {
  model <- fit(everything, grid, cores)
  stack <- terra::rast(arguments[7])
  names(stack) <- names(x)
  edges <- seq(terra::xmin(stack), terra::xmax(stack), length.out = cores + 1)
}
elapsed <- system.time(switch(job,
  fit = fit(everything, grid, cores),
  tune = search(data.frame(outer = -1, inner = tested)),
  nested = {
    if (nrow(grid) > 1) search(subset(expand.grid(outer = tested, inner = unique(table$fold)), outer != inner))
    middle <- grid[ceiling(nrow(grid) / 2), , drop = FALSE]
    share(length(tested), function(at) score(table$fold != tested[at], table$fold == tested[at], middle))
  },
  map = share(cores, function(part) {
    terra::window(stack) <- terra::ext(edges[part], edges[part + 1], terra::ymin(stack), terra::ymax(stack))
    terra::predict(stack, model, fun = function(model, new) apply_model(model, new, grid), filename = tempfile(fileext = ".tif"))
    NULL
  })
))[["elapsed"]]
cat("\n", elapsed, "\n", sep = "")
