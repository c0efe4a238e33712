# Writes the files of this directory: Rscript make.R
counts <- matrix(c(10L, 8L, 300L, 12L, NA, 280L, 40L, 90L, 20L, 44L, 70L, 20L), 3,
                 dimnames = list(c("TP53", "MYC", "EGFR"), c("w1", "w2", "k1", "k2")))
sheet <- data.frame(class = factor(c("well", "well", "ill", "ill")), old = c(TRUE, NA, FALSE, TRUE),
                    row.names = colnames(counts))
saveRDS(counts, "matrix.rds", compress = "xz")
saveRDS(data.frame(gene = rownames(counts), counts, row.names = NULL), "frame.rds", version = 2)
saveRDS(cbind(sheet, t(counts)), "labelled.rds", compress = FALSE)
saveRDS(Matrix::Matrix(counts, sparse = TRUE), "sparse.rds")
saveRDS(unname(counts), "unnamed.rds")
setClass("DGEList", contains = "list")
saveRDS(new("DGEList", list(counts = counts, samples = sheet)), "dge.rds")
long <- data.frame(sample = rep(colnames(counts), each = 3), gene = rownames(counts), n = c(counts))
saveRDS(structure(long, class = c("tbl_df", "tbl", "data.frame")), "tibble.rds")
halves <- counts[1:2, ] / 2
save(counts, halves, sheet, file = "workspace.RData")

saveRDS(as(Matrix::Matrix(counts, sparse = TRUE), "TsparseMatrix"), "triplet.rds")
saveRDS(as(Matrix::Matrix(counts, sparse = TRUE), "RsparseMatrix"), "by_row.rds")
saveRDS(Matrix::Matrix(counts, sparse = FALSE), "dense.rds")
saveRDS(list(counts, sheet), "unnamed_list.rds")
saveRDS(list(abundance = counts / 7, counts = counts * 1, length = counts + 900), "tximport.rds")
fit <- lm(a ~ b, data.frame(a = c(1, 3, 2), b = 1:3))
double <- function(x) 2 * x
dated <- cbind(sheet, day = as.Date("2020-01-01") + 0:3, arm = addNA(factor(c("a", NA, "b", "a"))))
save(counts, fit, double, dated, file = "mixed.RData")

# The assay keeps the old names, with w1 and k1 swapped, when those of the container are corrected.
library(SummarizedExperiment)
stale <- counts
dimnames(stale) <- list(c("a", "b", "c"), c("k1", "w2", "w1", "k2"))
se <- SummarizedExperiment(list(raw = stale, halves = stale / 2))
dimnames(se) <- dimnames(counts)
se$class <- sheet$class
se$old <- sheet$old
saveRDS(se, "experiment.rds")
ranges <- GRanges("1", IRanges(1:3, width = 9), symbol = c("A", "B", "C"))
names(ranges) <- rownames(counts)
saveRDS(SummarizedExperiment(list(unname(counts)), rowRanges = ranges, colData = sheet), "ranged.rds")
saveRDS(Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(sheet)), "expression_set.rds")
