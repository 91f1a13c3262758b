# Usage: Rscript entrogram.R values.csv cell width cutoff bins
# Prints the CPU seconds that elsa's entrogram takes, and then its values.
suppressMessages({library(raster); library(elsa)})
arguments <- commandArgs(trailingOnly = TRUE)
values <- as.matrix(read.csv(arguments[1], header = FALSE))
numbers <- as.numeric(arguments[-1])
layer <- raster(values, xmn = 0, xmx = ncol(values) * numbers[1], ymn = 0, ymx = nrow(values) * numbers[1],
                crs = "+proj=utm +zone=33 +datum=WGS84")
spent <- system.time(suppressWarnings(
  found <- entrogram(layer, width = numbers[2], cutoff = numbers[3], categorical = FALSE, nc = numbers[4],
                     s = ncell(layer))
))
cat("\n", sprintf("%.9f", c(spent[["user.self"]] + spent[["sys.self"]], found@entrogram$E)), "\n")
